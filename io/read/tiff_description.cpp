#include "io/read/tiff_description.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <vector>

namespace volmatch::io {
namespace {

/// The text between the first `opening` and the next `closing`.
std::optional<std::string> between(const std::string& text, const std::string& opening, char closing) {
  const std::size_t found = text.find(opening);
  if (found == text.npos) return std::nullopt;
  const std::size_t first = found + opening.size();
  return text.substr(first, text.find(closing, first) - first);
}

std::optional<double> number(const std::optional<std::string>& text) {
  return text ? std::optional(std::strtod(text->c_str(), nullptr)) : std::nullopt;
}

TiffDescription parse_imagej(const std::string& text, std::array<double, 2> pixels_per_unit) {
  const auto entry = [&](const std::string& key) { return between(text, '\n' + key + '=', '\n'); };
  TiffDescription description{.dialect = "ImageJ",
                              .images = number(entry("images")),
                              .channels = number(entry("channels")).value_or(1),
                              .frames = number(entry("frames")).value_or(1)};
  description.is_shifted_int16 = entry("cf") == "0" && number(entry("c0")) == -32768 && number(entry("c1")) == 1;
  const std::optional<std::string> unit = entry("unit");
  const std::optional<double> depth = number(entry("spacing"));
  // ImageJ keeps a print resolution as a calibration in inches.
  if (!unit || pixels_per_unit[0] <= 0 || pixels_per_unit[1] <= 0 || (unit == "inch" && !depth)) return description;
  // ImageJ leaves out a slice spacing of 1.
  description.spacing = {1 / pixels_per_unit[0], 1 / pixels_per_unit[1], std::abs(depth.value_or(1))};
  description.slice_spacing_is_stated = depth.has_value();
  description.units = {*unit, entry("yunit").value_or(*unit), entry("zunit").value_or(*unit)};
  return description;
}

TiffDescription parse_ome(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  std::ranges::replace(text, '\'', '"');
  const auto attribute = [&](const std::string& name) { return between(text, ' ' + name + "=\"", '"'); };
  TiffDescription description{.dialect = "OME",
                              .channels = number(attribute("SizeC")).value_or(1),
                              .frames = number(attribute("SizeT")).value_or(1)};
  description.images = number(attribute("SizeZ")).value_or(1) * description.channels * description.frames;
  Double3 spacing;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = std::string("PhysicalSize") + "XYZ"[axis];
    spacing[axis] = number(attribute(name)).value_or(0);
    description.units[axis] = attribute(name + "Unit").value_or("um");
  }
  description.slice_spacing_is_stated = least(spacing) > 0;
  if (description.slice_spacing_is_stated) description.spacing = spacing;
  return description;
}

/// tifffile writes the shape of the array. All that it tells is whether the pages run along more than one axis.
TiffDescription parse_shape(std::string shape) {
  std::ranges::replace(shape, ',', ' ');
  std::istringstream words(shape);
  std::vector<double> sizes{std::istream_iterator<double>(words), {}};
  std::erase(sizes, 1);
  return {.frames = sizes.size() > 3 ? sizes[0] : 1};
}

}  // namespace

TiffDescription parse_tiff_description(const std::string& text, std::array<double, 2> pixels_per_unit) {
  if (text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")) return parse_imagej(text, pixels_per_unit);
  if (text.find("<OME") != text.npos) return parse_ome(text);
  if (const auto shape = between(text, "\"shape\": [", ']')) return parse_shape(*shape);
  return {};
}

}  // namespace volmatch::io
