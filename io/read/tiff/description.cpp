#include "io/read/tiff/description.h"

#include <algorithm>
#include <iterator>
#include <sstream>

namespace volmatch::io {
namespace {

/// The text between the first `opening` and the next `closing`.
std::string between(const std::string& text, const std::string& opening, char closing) {
  const std::size_t found = text.find(opening);
  if (found == text.npos) return "";
  const std::size_t first = found + opening.size();
  return text.substr(first, text.find(closing, first) - first);
}

/// tifffile writes the shape of the array, and the names of its axes if it was given them.
TiffDescription parse_shape(const std::string& json) {
  std::string shape = between(json, "\"shape\": [", ']');
  std::ranges::replace(shape, ',', ' ');
  std::istringstream words(shape);
  const std::vector<double> sizes{std::istream_iterator<double>(words), {}};
  const std::string names = between(json, "\"axes\": \"", '"');
  TiffDescription description{.may_be_one_block = json.find("\"truncated\": true") != json.npos};
  for (auto axis = std::ssize(sizes) - 1; axis >= 0; --axis) {
    if (sizes[axis] != 1) description.axes.push_back({names.size() == sizes.size() ? names[axis] : '?', sizes[axis]});
  }
  // Pages that were appended one by one each have the shape of a page, and a plain stack needs no description.
  if (description.axes.size() < (description.may_be_one_block ? 3U : 4U)) return {};
  description.axes.erase(description.axes.begin(), description.axes.begin() + 2);
  return description;
}

}  // namespace

double TiffDescription::planes() const {
  double product = 1;
  for (const Axis& axis : axes) product *= axis.size;
  return product;
}

double TiffDescription::size_along(char kind) const {
  const auto axis = std::ranges::find(axes, kind, &Axis::kind);
  return axis == axes.end() ? 1 : axis->size;
}

TiffDescription parse_tiff_description(const TiffTags& tags) {
  const std::string& text = tags.description;
  if (text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")) return parse_imagej(tags);
  if (text.find("<OME") != text.npos || text.find(":OME ") != text.npos) return parse_ome(text);
  return parse_shape(text);
}

}  // namespace volmatch::io
