// OME-XML, as the OME-TIFF specification uses it.
#include <algorithm>
#include <pugixml.hpp>

#include "io/read/refusal.h"
#include "io/read/tiff/description.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

/// With any namespace prefix.
std::vector<pugi::xml_node> children_named(pugi::xml_node parent, std::string_view wanted) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent) {
    const std::string_view name = child.name();
    if (name.substr(name.find(':') + 1) == wanted) found.push_back(child);
  }
  return found;
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  const std::vector<pugi::xml_node> found = children_named(parent, name);
  return found.empty() ? pugi::xml_node() : found[0];
}

pugi::xml_attribute of_axis(pugi::xml_node node, const char* prefix, char axis, const char* suffix = "") {
  return node.attribute(fmt::format("{}{}{}", prefix, axis, suffix).c_str());
}

TiffDescription::Run run_of(pugi::xml_node data, const std::vector<TiffDescription::Axis>& axes,
                            std::string_view own_uuid) {
  const pugi::xml_node uuid = child_named(data, "UUID");
  TiffDescription::Run run{
      !own_uuid.empty() && own_uuid == uuid.child_value() ? "" : uuid.attribute("FileName").value(),
      data.attribute("IFD").as_double()};
  double stride = 1;
  for (const auto& [kind, size] : axes) {
    const double first = of_axis(data, "First", kind).as_double();
    if (!(first >= 0 && first < size)) refuse_damaged("its OME-XML places a page outside the image");
    run.first_plane += first * stride;
    stride *= size;
  }
  const pugi::xml_attribute count = data.attribute(data.attribute("NumPlanes") ? "NumPlanes" : "PlaneCount");
  if (count || data.attribute("IFD")) run.count = count.as_double(1);
  return run;
}

}  // namespace

TiffDescription parse_ome(const std::string& xml) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result result = document.load_string(xml.c_str()); !result) {
    refuse_damaged(fmt::format("its OME-XML is invalid ({})", result.description()));
  }
  const pugi::xml_node root = child_named(document, "OME");
  const std::vector<pugi::xml_node> images = children_named(root, "Image");
  if (images.size() > 1)
    refuse("it holds {} separate OME images. Save the one that you want on its own.", images.size());
  // Its metadata are in another file.
  if (images.empty()) return {};
  const pugi::xml_node pixels = child_named(images[0], "Pixels");

  TiffDescription description{.dialect = "OME"};
  const std::string_view order = pixels.attribute("DimensionOrder").as_string("XYZCT");
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order.substr(2), std::string_view("ZCT"))) {
    refuse_damaged("its OME-XML gives an invalid DimensionOrder");
  }
  for (const char axis : order.substr(2))
    description.axes.push_back({axis, of_axis(pixels, "Size", axis).as_double(1)});
  for (const pugi::xml_node data : children_named(pixels, "TiffData")) {
    description.runs.push_back(run_of(data, description.axes, root.attribute("UUID").value()));
  }
  Double3 spacing;
  for (int axis = 0; axis < 3; ++axis) {
    spacing[axis] = of_axis(pixels, "PhysicalSize", "XYZ"[axis]).as_double();
    description.units[axis] = of_axis(pixels, "PhysicalSize", "XYZ"[axis], "Unit").as_string("um");
  }
  description.slice_spacing_is_stated = least(spacing) > 0;
  if (description.slice_spacing_is_stated) description.spacing = spacing;
  description.frame_seconds =
      in_seconds(pixels.attribute("TimeIncrement").as_double(), pixels.attribute("TimeIncrementUnit").as_string("s"));
  return description;
}

}  // namespace volmatch::io
