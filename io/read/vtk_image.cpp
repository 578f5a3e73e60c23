// VTK's XML image data (.vti) with appended raw values, as volmatch and ParaView write it.
#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <pugixml.hpp>
#include <sstream>

#include "io/conventions.h"
#include "io/read/byte_source.h"
#include "io/read/formats.h"
#include "io/read/voxel_block.h"
#include "io/read/vtk_array.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxXmlBytes = 1 << 20;

[[noreturn]] void refuse_encoding() {
  refuse(
      "its values are not appended raw bytes, plain or with zlib. Save it so, or convert it:\n"
      "python3 -c \"import vtk; r = vtk.vtkXMLImageDataReader(); r.SetFileName('IN'); r.Update(); "
      "w = vtk.vtkXMLImageDataWriter(); w.SetInputData(r.GetOutput()); w.EncodeAppendedDataOff(); "
      "w.SetFileName('OUT.vti'); w.Write()\"");
}

std::string_view attribute_of(pugi::xml_node node, const char* attribute) { return node.attribute(attribute).value(); }

std::vector<double> listed_numbers(const char* text) {
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

/// As many as `fallback` has, which stands for an attribute that is not there.
std::vector<double> numbers_of(pugi::xml_node node, const char* attribute, const char* fallback) {
  std::vector<double> numbers = listed_numbers(node.attribute(attribute).as_string(fallback));
  if (numbers.size() != listed_numbers(fallback).size()) refuse_damaged(fmt::format("its {} is invalid", attribute));
  return numbers;
}

Double3 vector_at(const std::vector<double>& numbers, int first, int stride = 1) {
  return {numbers[first], numbers[first + stride], numbers[first + 2 * stride]};
}

void require_closing_tag(const fs::path& path) {
  const auto size = std::int64_t(fs::file_size(path));
  std::string end(std::min<std::int64_t>(size, 64), '\0');
  ByteSource(path, size - std::ssize(end), false).read(std::as_writable_bytes(std::span(end)));
  if (end.find("</VTKFile>") == end.npos) refuse_damaged("it is truncated, or it is not a VTK XML file");
}

/// Parses the text before the raw bytes, which are no XML.
VtkStorage load_header(const fs::path& path, pugi::xml_document& document) {
  require_closing_tag(path);
  const std::string text = first_bytes(path, kMaxXmlBytes);
  const std::size_t marker = text.find('_', text.find("<AppendedData"));
  if (marker == text.npos) refuse_encoding();
  if (!document.load_string((text.substr(0, marker) + "</AppendedData></VTKFile>").c_str()))
    refuse_damaged("its XML is corrupt");
  const pugi::xml_node root = document.child("VTKFile");
  if (!root.child("ImageData")) refuse("it holds no VTK image data. Resample it to an image first.");
  const std::string_view compressor = attribute_of(root, "compressor");
  if (attribute_of(root.child("AppendedData"), "encoding") != "raw" || (!compressor.empty() && compressor != kVtkZlib))
    refuse_encoding();
  return {path, std::int64_t(marker) + 1, attribute_of(root, "header_type") == "UInt64",
          (attribute_of(root, "byte_order") == "BigEndian") != (std::endian::native == std::endian::big),
          !compressor.empty()};
}

VtkArray open_array(const VtkStorage& storage, pugi::xml_node array) {
  if (attribute_of(array, "format") != "appended") refuse_encoding();
  return {storage, as_count(array.attribute("offset").as_double())};
}

/// Filters add arrays of their own, such as vtkValidPointMask.
pugi::xml_node only_array(pugi::xml_node points) {
  std::vector<pugi::xml_node> arrays;
  for (const pugi::xml_node array : points.children("DataArray")) {
    if (!attribute_of(array, "Name").starts_with("vtk")) arrays.push_back(array);
  }
  if (arrays.size() != 1)
    refuse("it has {} arrays of point data. Save it with only the one that is meant.", arrays.size());
  return arrays[0];
}

std::string unit_of(const VtkStorage& storage, pugi::xml_node image) {
  constexpr std::int64_t kMaxNameBytes = 64;
  const pugi::xml_node array = image.child("FieldData").find_child_by_attribute("Name", kVtkUnitArray);
  std::string name;
  if (attribute_of(array, "format") == "ascii") {
    for (const double code : listed_numbers(array.child_value())) name += char(as_count(code));
  } else if (array) {
    const VtkArray stored = open_array(storage, array);
    name.resize(std::min(stored.bytes(), kMaxNameBytes));
    stored.read(0, std::as_writable_bytes(std::span(name)));
  }
  return name.substr(0, name.find('\0'));
}

void read_grid(pugi::xml_node image, std::int64_t channels, StoredVolume& stored) {
  constexpr const char* kNoExtent = "0 -1 0 -1 0 -1";
  const std::vector<double> extent = numbers_of(image, "WholeExtent", kNoExtent);
  if (numbers_of(image.child("Piece"), "Extent", kNoExtent) != extent)
    refuse("it holds its image in pieces, or only a piece of it. Save it as one.");
  const Double3 first = vector_at(extent, 0, 2), size = vector_at(extent, 1, 2) - first + 1;
  stored.set_size({as_count(size.x), as_count(size.y), as_count(size.z)}, channels);
  const std::vector<double> rows = numbers_of(image, "Direction", "1 0 0 0 1 0 0 0 1");
  const Mat3<double> axes = Mat3<double>{vector_at(rows, 0, 3), vector_at(rows, 1, 3), vector_at(rows, 2, 3)} *
                            Mat3<double>::diagonal(vector_at(numbers_of(image, "Spacing", "1 1 1"), 0));
  stored.header.grid.physical_from_index = {axes, vector_at(numbers_of(image, "Origin", "0 0 0"), 0) + axes * first};
}

/// A block need not end with a voxel.
void attach_deflated(StoredVolume& stored, const VtkArray& array, const VoxelBlock& block) {
  constexpr std::int64_t kPieceBytes = 1 << 20;
  stored.decode = [array, block, header = stored.header](const Destinations& destinations) {
    const std::int64_t voxels = header.grid.voxels(), voxel_bytes = array.bytes() / voxels;
    const std::int64_t step = divide_up(greater(kPieceBytes, array.block_bytes()), voxel_bytes);
    tbb::parallel_for(std::int64_t{0}, voxels, step, [&](std::int64_t first) {
      std::vector<std::byte> piece(std::min(step, voxels - first) * voxel_bytes);
      array.read(first * voxel_bytes, piece);
      if (block.swap_bytes) swap_bytes(piece, block.type);
      block.deliver(piece, 0, first, header.series, destinations);
    });
  };
}

}  // namespace

StoredVolume open_vtk_image(const fs::path& path) {
  pugi::xml_document document;
  const VtkStorage storage = load_header(path, document);
  const pugi::xml_node image = document.child("VTKFile").child("ImageData");
  const pugi::xml_node points = image.child("Piece").child("PointData"), values = only_array(points);
  const auto* type = std::ranges::find(kVtkTypes, attribute_of(values, "type"));
  if (type == kVtkTypes.end())
    refuse("its voxel type, {}, is not supported. Save it as integers or as float32.", attribute_of(values, "type"));

  StoredVolume stored{.header = {.grid = {}, .type = PixelType(type - kVtkTypes.begin()), .format = "VTK image"}};
  read_grid(image, as_count(values.attribute("NumberOfComponents").as_double(1)), stored);
  const std::string unit = unit_of(storage, image);
  stored.set_units({unit, unit, unit});
  VoxelBlock block{
      .type = stored.header.type, .swap_bytes = storage.swap_bytes, .interleaved = stored.header.series.channels};
  const std::string_view name = attribute_of(values, "Name");
  if (block.interleaved == 3 && name == kDisplacementName) stored.meaning = Meaning::kDisplacement;
  // VTK's order is xx, yy, zz, xy, yz, xz.
  if (block.interleaved == 6 && name == points.attribute("Tensors").as_string("?"))
    block.channel_order = {0, 3, 5, 1, 4, 2};

  const VtkArray array = open_array(storage, values);
  if (array.bytes() != stored.header.bytes()) {
    refuse_damaged(
        fmt::format("its extent needs {} bytes, and its array has {}", stored.header.bytes(), array.bytes()));
  }
  if (storage.deflated) {
    attach_deflated(stored, array, block);
  } else {
    block.parts = {{path, array.first_block()}};
    block.ends_file = false;
    attach_block(stored, std::move(block));
  }
  return stored;
}

}  // namespace volmatch::io
