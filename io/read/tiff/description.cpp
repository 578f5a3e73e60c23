#include "io/read/tiff/description.h"

#include <algorithm>
#include <iterator>
#include <regex>
#include <sstream>

#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

using Axis = TiffDescription::Axis;

/// What the first group of `pattern` matches after the first `key`. `pattern` matches only a short text.
std::string value_after(const std::string& text, const std::string& key, const char* pattern) {
  constexpr std::size_t kLongestValue = 256;
  const std::size_t found = text.find(key);
  const std::string rest = found == text.npos ? "" : text.substr(found + key.size(), kLongestValue);
  std::smatch match;
  return std::regex_search(rest, match, std::regex(pattern), std::regex_constants::match_continuous) ? match.str(1)
                                                                                                     : "";
}

/// Leaves the axes along which the pages run. The two fastest, beside one for a pixel's single sample, lie within them.
void remove_page_axes(std::vector<Axis>& axes, const std::string& names, const TiffTags& tags) {
  for (const auto& [kind, size] : {Axis{'X', double(tags.width)}, Axis{'Y', double(tags.height)}}) {
    if (size == 1 || axes.empty()) continue;
    if (axes[0].kind != kind && std::string_view("XYZCT").find(axes[0].kind) != std::string_view::npos)
      refuse("its axes are {}, so its pages are no slices. Save it with Y and X as the last axes.", names);
    axes.erase(axes.begin());
  }
}

/// tifffile writes the shape of the array, and the names of its axes if it was given them. Before it used JSON, it
/// wrote "shape=(...)".
TiffDescription parse_shape(const TiffTags& tags) {
  const std::string& text = tags.description;
  std::string shape =
      value_after(text, text.starts_with("shape=") ? "shape" : "\"shape\"", R"(\s*[:=]\s*[[(]([\d,\s]*))");
  std::ranges::replace(shape, ',', ' ');
  std::istringstream words(shape);
  const std::vector<double> sizes{std::istream_iterator<double>(words), {}};
  const std::string names = value_after(text, "\"axes\"", R"(\s*:\s*"(\w*))");
  TiffDescription description{.may_be_one_block = !value_after(text, "\"truncated\"", R"(\s*:\s*(true))").empty()};
  std::vector<Axis>& axes = description.axes;
  for (auto axis = std::ssize(sizes) - 1; axis >= 0; --axis) {
    if (sizes[axis] != 1)
      axes.push_back({names.size() == sizes.size() ? char(std::toupper(names[axis])) : '?', sizes[axis]});
  }
  remove_page_axes(axes, names, tags);
  description.may_be_first_stack = axes.size() == 1 && axes[0].kind != 'C' && axes[0].kind != 'T';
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

TiffDescription parse_tiff_description(const TiffTags& tags, const std::filesystem::path& file) {
  const std::string& text = tags.description;
  if (text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")) return parse_imagej(tags);
  if (text.find("<OME") != text.npos || text.find(":OME ") != text.npos) return parse_ome(text, file);
  return parse_shape(tags);
}

}  // namespace volmatch::io
