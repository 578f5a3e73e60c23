#include "io/write/vtk_image.h"

#include <fmt/format.h>

#include <bit>
#include <pugixml.hpp>
#include <sstream>

#include "io/conventions.h"

namespace volmatch::io {
namespace {

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

pugi::xml_node add(pugi::xml_node parent, const char* name, Attributes attributes = {}) {
  pugi::xml_node node = parent.append_child(name);
  for (const auto& [key, value] : attributes) node.append_attribute(key) = value.c_str();
  return node;
}

std::string spaced(Double3 v) { return fmt::format("{} {} {}", v.x, v.y, v.z); }

std::string as_counts(std::span<const std::int64_t> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

/// VTK spells a string as the codes of its characters.
void add_unit(pugi::xml_node image, const LengthUnit& unit) {
  std::string codes;
  for (const unsigned char letter : unit.name()) codes += fmt::format("{} ", int(letter));
  add(add(image, "FieldData"), "Array",
      {{"type", "String"}, {"Name", kVtkUnitArray}, {"NumberOfTuples", "1"}, {"format", "ascii"}})
      .text() = (codes + '0').c_str();
}

void add_values(pugi::xml_node piece, const OutputVoxels& voxels) {
  const char* role = voxels.is_displacement() ? "Vectors" : voxels.is_tensor() ? "Tensors" : "Scalars";
  pugi::xml_node array = add(add(piece, "PointData", {{role, voxels.name()}}), "DataArray",
                             {{"type", std::string(kVtkTypes[int(voxels.type())])},
                              {"Name", voxels.name()},
                              {"NumberOfComponents", std::to_string(voxels.shape().channels)},
                              {"format", "appended"},
                              {"offset", "0"}});
  int index = 0;
  for (const std::string& name : voxels.channel_names())
    array.append_attribute(fmt::format("ComponentName{}", index++).c_str()) = name.c_str();
}

}  // namespace

VtkImageFrame::VtkImageFrame(const OutputVoxels& voxels, bool deflated) : bytes_(voxels.bytes()) {
  const Grid& grid = voxels.grid();
  const auto& [axes, origin] = grid.physical_from_index;
  const Mat3<double> rows = (axes * Mat3<double>::diagonal(Double3::all(1) / grid.spacing())).transposed();
  const std::string extent = fmt::format("0 {} 0 {} 0 {}", grid.size.x - 1, grid.size.y - 1, grid.size.z - 1);

  pugi::xml_document document;
  pugi::xml_node root = add(document, "VTKFile",
                            {{"type", "ImageData"},
                             {"version", "1.0"},
                             {"byte_order", std::endian::native == std::endian::big ? "BigEndian" : "LittleEndian"},
                             {"header_type", "UInt64"}});
  if (deflated) root.append_attribute("compressor") = kVtkZlib;
  const pugi::xml_node image =
      add(root, "ImageData",
          {{"WholeExtent", extent},
           {"Origin", spaced(origin)},
           {"Spacing", spaced(grid.spacing())},
           {"Direction", fmt::format("{} {} {}", spaced(rows.x), spaced(rows.y), spaced(rows.z))}});
  add_unit(image, grid.unit);
  add_values(add(image, "Piece", {{"Extent", extent}}), voxels);
  add(root, "AppendedData", {{"encoding", "raw"}}).text() = "_\n";

  std::ostringstream stream;
  document.save(stream, "  ");
  const std::string text = stream.str();
  const std::size_t values = text.rfind('_') + 1;
  opening_ = text.substr(0, values);
  closing_ = text.substr(values, text.rfind('>') + 1 - values);
}

std::string VtkImageFrame::before_plain_values() const { return opening_ + as_counts({&bytes_, 1}); }

std::string VtkImageFrame::before_blocks(std::int64_t block_bytes, std::span<const std::int64_t> sizes) const {
  const std::int64_t counts[] = {std::ssize(sizes), block_bytes, bytes_ % block_bytes};
  return opening_ + as_counts(counts) + as_counts(sizes);
}

}  // namespace volmatch::io
