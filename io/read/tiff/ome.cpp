// OME-XML, as the OME-TIFF specification uses it.
#include <algorithm>
#include <pugixml.hpp>

#include "io/file_names.h"
#include "io/read/refusal.h"
#include "io/read/tiff/description.h"
#include "io/table/text_file.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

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

pugi::xml_node load_ome(const std::string& xml, pugi::xml_document& document) {
  if (const pugi::xml_parse_result result = document.load_string(xml.c_str()); !result) {
    refuse_damaged(fmt::format("its OME-XML is invalid ({})", result.description()));
  }
  return child_named(document, "OME");
}

/// The companion is an XML file, or another TIFF of the set.
std::string xml_of_companion(const fs::path& companion) {
  if (!fs::is_regular_file(companion)) {
    refuse("its axes and spacing are described in {}, which is missing. Keep that file beside it, under that name.",
           companion.string());
  }
  return has_tiff_extension(companion) ? TiffFile(companion).tags().description : read_text(companion);
}

/// Whether some of the image's planes lie in the file that has this name and UUID.
bool has_planes_in(pugi::xml_node image, const fs::path& file, std::string_view uuid) {
  return std::ranges::any_of(children_named(child_named(image, "Pixels"), "TiffData"), [&](pugi::xml_node data) {
    const pugi::xml_node named = child_named(data, "UUID");
    if (!uuid.empty() && !named.text().empty()) return uuid == named.child_value();
    return with_forward_slashes(named.attribute("FileName").value()).filename() == file.filename();
  });
}

/// Such an annotation folds a further axis, such as angles or lifetimes, into the slices.
void refuse_folded_slices(pugi::xml_node root) {
  const pugi::xml_node modulo =
      root.find_node([](pugi::xml_node node) { return std::string_view(node.name()).ends_with("ModuloAlongZ"); });
  if (children_named(modulo, "Label").size() > 1 ||
      modulo.attribute("End").as_double() != modulo.attribute("Start").as_double()) {
    refuse("its OME-XML folds a further axis ({:.40}) into the slices. Save one stack of it on its own.",
           modulo.attribute("Type").value());
  }
}

TiffDescription description_of_pixels(pugi::xml_node pixels, std::string_view own_uuid) {
  TiffDescription description{.dialect = "OME"};
  const std::string_view order = pixels.attribute("DimensionOrder").as_string("XYZCT");
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order.substr(2), std::string_view("ZCT"))) {
    refuse_damaged("its OME-XML gives an invalid DimensionOrder");
  }
  for (const char axis : order.substr(2))
    description.axes.push_back({axis, of_axis(pixels, "Size", axis).as_double(1)});
  for (const pugi::xml_node data : children_named(pixels, "TiffData")) {
    description.runs.push_back(run_of(data, description.axes, own_uuid));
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

}  // namespace

TiffDescription parse_ome(const std::string& xml, const fs::path& file) {
  pugi::xml_document own, other;
  pugi::xml_node root = load_ome(xml, own);
  const std::string_view uuid = root.attribute("UUID").value();
  fs::path companion;
  if (const pugi::xml_node pointer = child_named(root, "BinaryOnly")) {
    companion = file.parent_path() / with_forward_slashes(pointer.attribute("MetadataFile").value());
    if (!fs::exists(companion)) companion = file.parent_path() / companion.filename();
    root = load_ome(xml_of_companion(companion), other);
  }
  std::vector<pugi::xml_node> images = children_named(root, "Image");
  if (!companion.empty()) {
    std::erase_if(images, [&](pugi::xml_node image) { return !has_planes_in(image, file, uuid); });
    if (images.empty())
      refuse("{} should describe it, and does not. Keep the files of one set together.", companion.string());
  }
  if (images.size() > 1)
    refuse("it holds {} separate OME images. Save the one that you want on its own.", images.size());
  if (images.empty()) return {};
  refuse_folded_slices(root);
  TiffDescription description = description_of_pixels(child_named(images[0], "Pixels"), uuid);
  description.companion = companion;
  return description;
}

}  // namespace volmatch::io
