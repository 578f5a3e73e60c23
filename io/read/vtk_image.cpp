// VTK's XML image data (.vti).
#include <tbb/parallel_for.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <iterator>
#include <sstream>

#include "io/conventions.h"
#include "io/read/formats.h"
#include "io/read/voxel_block.h"
#include "io/read/vtk_document.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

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

/// Filters add arrays of their own, such as vtkValidPointMask.
std::vector<pugi::xml_node> own_arrays(pugi::xml_node data) {
  std::vector<pugi::xml_node> arrays;
  for (const pugi::xml_node array : data.children("DataArray")) {
    if (!attribute_of(array, "Name").starts_with("vtk")) arrays.push_back(array);
  }
  return arrays;
}

/// Of the points or, if those have none, of the cells.
pugi::xml_node only_array(pugi::xml_node piece) {
  const bool has_point_data = !own_arrays(piece.child("PointData")).empty();
  const std::vector<pugi::xml_node> arrays = own_arrays(piece.child(has_point_data ? "PointData" : "CellData"));
  if (arrays.empty()) refuse("it has no array of point data or of cell data. Save it with one.");
  if (arrays.size() > 1) {
    refuse("it has {} arrays of {} data. Save it with only the one that is meant.", arrays.size(),
           has_point_data ? "point" : "cell");
  }
  return arrays[0];
}

std::string unit_of(const VtkDocument& document, pugi::xml_node image) {
  constexpr std::int64_t kMaxNameBytes = 64;
  const pugi::xml_node array = image.child("FieldData").find_child_by_attribute("Name", kVtkUnitArray);
  std::string name;
  if (attribute_of(array, "format") == "ascii") {
    for (const double code : listed_numbers(array.child_value())) name += char(as_count(code));
  } else if (array) {
    const VtkArray stored = document.binary_array(array);
    name.resize(std::min(stored.bytes(), kMaxNameBytes));
    stored.read(0, std::as_writable_bytes(std::span(name)));
  }
  return name.substr(0, name.find('\0'));
}

void read_grid(pugi::xml_node image, bool has_cells, std::int64_t channels, StoredVolume& stored) {
  constexpr const char* kNoExtent = "0 -1 0 -1 0 -1";
  const std::vector<double> extent = numbers_of(image, "WholeExtent", kNoExtent);
  if (numbers_of(image.child("Piece"), "Extent", kNoExtent) != extent)
    refuse("it holds its image in pieces, or only a piece of it. Save it as one.");
  Double3 first = vector_at(extent, 0, 2), size = vector_at(extent, 1, 2) - first + 1;
  // A cell lies between two points, except along an axis that has only one.
  for (int axis = 0; has_cells && axis < 3; ++axis) {
    if (size[axis] > 1) first[axis] += 0.5, size[axis] -= 1;
  }
  stored.set_size({as_count(size.x), as_count(size.y), as_count(size.z)}, channels);
  const std::vector<double> rows = numbers_of(image, "Direction", "1 0 0 0 1 0 0 0 1");
  const Mat3<double> axes = Mat3<double>{vector_at(rows, 0, 3), vector_at(rows, 1, 3), vector_at(rows, 2, 3)} *
                            Mat3<double>::diagonal(vector_at(numbers_of(image, "Spacing", "1 1 1"), 0));
  stored.header.grid.physical_from_index = {axes, vector_at(numbers_of(image, "Origin", "0 0 0"), 0) + axes * first};
}

/// A block need not end with a voxel.
void attach_encoded(StoredVolume& stored, const VtkArray& array, const VoxelBlock& block) {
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

/// Fills `values` with the numbers between blanks, of which `text` must have just as many.
template <class T>
void parse_values(std::string_view text, std::span<T> values) {
  const char *at = text.data(), *end = at + text.size();
  const auto skip_blanks = [&] {
    at = std::find_if_not(at, end, [](unsigned char letter) { return std::isspace(letter); });
  };
  for (T& value : values) {
    skip_blanks();
    const auto [rest, error] = std::from_chars(at, end, value);
    if (error != std::errc()) refuse_damaged("its array has too few numbers, or one that its type cannot hold");
    at = rest;
  }
  skip_blanks();
  if (at != end) refuse_damaged("its array has more numbers than its extent");
}

void attach_text(StoredVolume& stored, const std::shared_ptr<const VtkDocument>& document, pugi::xml_node array,
                 const VoxelBlock& block) {
  const std::string_view text = array.text().get();
  // Each number takes a digit and a blank.
  require_capacity(stored.header.bytes(), (std::ssize(text) + 1) / 2 * size_of(block.type));
  stored.decode = [document, text, block, header = stored.header](const Destinations& destinations) {
    Volume values(header.grid, block.type, block.interleaved);
    visit_type(block.type, [&]<class T>(T) { parse_values(text, values.as<T>()); });
    block.deliver(values.as<std::byte>(), 0, 0, header.series, destinations);
  };
}

void attach_binary(StoredVolume& stored, const VtkDocument& document, pugi::xml_node values, VoxelBlock block) {
  const VtkArray array = document.binary_array(values);
  if (array.bytes() != stored.header.bytes()) {
    refuse_damaged(
        fmt::format("its extent needs {} bytes, and its array has {}", stored.header.bytes(), array.bytes()));
  }
  block.swap_bytes = document.storage().swap_bytes;
  const std::optional<std::int64_t> offset = array.raw_offset();
  if (!offset) return attach_encoded(stored, array, block);
  block.parts = {{document.storage().file, *offset}};
  block.ends_file = false;
  attach_block(stored, std::move(block));
}

}  // namespace

StoredVolume open_vtk_image(const fs::path& path) {
  const auto document = std::make_shared<const VtkDocument>(path);
  const pugi::xml_node image = document->root().child("ImageData");
  if (!image) refuse("it holds no VTK image data. Resample it to an image first.");
  const pugi::xml_node values = only_array(image.child("Piece"));
  const auto* type = std::ranges::find(kVtkTypes, attribute_of(values, "type"));
  if (type == kVtkTypes.end())
    refuse("its voxel type, {}, is not supported. Save it as integers or as float32.", attribute_of(values, "type"));

  StoredVolume stored{.header = {.grid = {}, .type = PixelType(type - kVtkTypes.begin()), .format = "VTK image"}};
  read_grid(image, values.parent() == image.child("Piece").child("CellData"),
            as_count(values.attribute("NumberOfComponents").as_double(1)), stored);
  const std::string unit = unit_of(*document, image);
  stored.set_units({unit, unit, unit});
  VoxelBlock block{.type = stored.header.type, .interleaved = stored.header.series.channels};
  const std::string_view name = attribute_of(values, "Name");
  if (block.interleaved == 3 && name == kDisplacementName) stored.meaning = Meaning::kDisplacement;
  // VTK's order is xx, yy, zz, xy, yz, xz.
  if (block.interleaved == 6 && name == values.parent().attribute("Tensors").as_string("?"))
    block.channel_order = {0, 3, 5, 1, 4, 2};

  if (attribute_of(values, "format") == "ascii") {
    attach_text(stored, document, values, block);
  } else {
    attach_binary(stored, *document, values, block);
  }
  return stored;
}

}  // namespace volmatch::io
