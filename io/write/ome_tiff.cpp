#include "io/write/ome_tiff.h"

#include <fmt/format.h>

#include <bit>
#include <pugixml.hpp>
#include <sstream>

#include "io/unit_names.h"

namespace volmatch::io {
namespace {

void describe_pixels(const OutputVoxels& voxels, pugi::xml_node pixels) {
  const auto set = [&](const std::string& name, const auto& value) {
    pixels.append_attribute(name.c_str()) = fmt::to_string(value).c_str();
  };
  const PixelType type = voxels.type();
  const SeriesShape& shape = voxels.shape();
  const OmeUnit unit = ome_unit(voxels.grid().unit);
  const Grid grid = voxels.grid().in_unit(unit.unit);
  set("ID", "Pixels:0");
  set("DimensionOrder", "XYZTC");
  set("Type", is_integer(type) ? name_of(type) : type == PixelType::kFloat32 ? "float" : "double");
  set("BigEndian", std::endian::native == std::endian::big);
  for (int axis = 0; axis < 3; ++axis) {
    set(fmt::format("Size{}", "XYZ"[axis]), grid.size[axis]);
    set(fmt::format("PhysicalSize{}", "XYZ"[axis]), grid.spacing()[axis]);
    set(fmt::format("PhysicalSize{}Unit", "XYZ"[axis]), unit.symbol);
  }
  set("SizeT", shape.frames);
  set("SizeC", shape.channels);
  if (shape.frames > 1 && shape.frame_seconds > 0) set("TimeIncrement", shape.frame_seconds);
  const std::vector<std::string> names = voxels.channel_names();
  for (int index = 0; index < shape.channels; ++index) {
    pugi::xml_node channel = pixels.append_child("Channel");
    channel.append_attribute("ID") = fmt::format("Channel:0:{}", index).c_str();
    if (index < std::ssize(names)) channel.append_attribute("Name") = names[index].c_str();
    channel.append_attribute("SamplesPerPixel") = 1;
  }
  pugi::xml_node pages = pixels.append_child("TiffData");
  pages.append_attribute("IFD") = 0;
  pages.append_attribute("PlaneCount") = std::int64_t{grid.size.z} * shape.volumes();
}

}  // namespace

PlainFrame ome_tiff_frame(const OutputVoxels& voxels) {
  constexpr const char* kSchema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  pugi::xml_node root = document.append_child("OME");
  root.append_attribute("xmlns") = kSchema;
  root.append_attribute("xmlns:xsi") = "http://www.w3.org/2001/XMLSchema-instance";
  root.append_attribute("xsi:schemaLocation") = fmt::format("{0} {0}/ome.xsd", kSchema).c_str();
  root.append_attribute("Creator") = "volmatch";
  pugi::xml_node image = root.append_child("Image");
  image.append_attribute("ID") = "Image:0";
  image.append_attribute("Name") = voxels.name().c_str();
  describe_pixels(voxels, image.append_child("Pixels"));
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return tiff_frame(voxels, {text.str()});
}

std::optional<std::string> ome_tiff_obstacle(const Grid& grid, PixelType type) {
  if (is_integer(type) && size_of(type) == 8) return fmt::format("OME-TIFF has no {} voxels", name_of(type));
  return tiff_obstacle(grid, type);
}

}  // namespace volmatch::io
