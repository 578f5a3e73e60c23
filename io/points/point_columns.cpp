#include "io/points/point_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/unit_names.h"

namespace volmatch::io {
namespace {

using Words = std::vector<std::string>;

/// napari counts the axes of an array that is indexed [z, y, x].
constexpr const char* kNapariAxes = "210";

/// The last word that is a unit, which is then taken out.
std::optional<LengthUnit> take_unit(Words& words) {
  for (std::size_t at = words.size(); at-- > 0;) {
    // In a heading, "in" is mostly a plain word.
    const std::optional<LengthUnit> unit = words[at] == "in" ? std::nullopt : unit_named(words[at]);
    if (!unit) continue;
    words.erase(words.begin() + std::ptrdiff_t(at));
    return unit;
  }
  return std::nullopt;
}

/// The columns that are named `letter` and nothing else or, failing that, those with the word `letter` in their name.
std::vector<std::size_t> columns_named(const Row& header, char letter) {
  const std::string name(1, letter);
  const Words whole_name = std::isdigit(letter) != 0 ? Words{"axis", name} : Words{name};
  std::vector<std::size_t> exact, loose;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    Words words = words_of(header[column]);
    take_unit(words);
    if (words == whole_name) exact.push_back(column);
    if (letter >= 'x' && words.size() == 2 && std::ranges::count(words, name) == 1) loose.push_back(column);
  }
  return exact.empty() ? loose : exact;
}

/// The letters of the three axes, or none.
std::string_view axes_of(const Row& header) {
  for (const std::string_view axes : {"xyz", "lps", "ras", kNapariAxes}) {
    if (std::ranges::none_of(axes, [&](char letter) { return columns_named(header, letter).empty(); })) return axes;
  }
  return {};
}

}  // namespace

bool is_point_header(const Row& row) { return !axes_of(row).empty(); }

PointColumns find_point_columns(const Row& header, const std::filesystem::path& path, LengthUnit unit, bool has_grid) {
  const std::string_view axes = axes_of(header);
  const bool is_napari = axes == kNapariAxes;
  if (is_napari && !columns_named(header, '3').empty())
    refuse_line(path, header.line, "its points have more than three axes. Keep only z, y and x, as axis-0 to axis-2.");
  if (is_napari && !has_grid)
    refuse_line(path, header.line,
                "these are napari's points, which only their image can place. Give columns x, y and z in LPS.");
  PointColumns columns;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<std::size_t> found = columns_named(header, axes[axis]);
    if (found.size() > 1) {
      refuse_line(path, header.line,
                  fmt::format("both '{}' and '{}' could be {}. Name just one column '{}'.", header[found[0]],
                              header[found[1]], axes[axis], axes[axis]));
    }
    Words words = words_of(header[found[0]]);
    const std::optional<LengthUnit> named = take_unit(words);
    const LengthUnit stated = named.value_or(unit);
    columns.index[axis] = found[0];
    const PointSpace space = has_grid && !stated.is_physical() && (named || is_napari) ? PointSpace::kVoxels
                             : !is_napari                                              ? PointSpace::kLps
                             : named                                                   ? PointSpace::kAlongAxes
                                                                                       : PointSpace::kVoxelsOrAlongAxes;
    if (axis > 0 && space != columns.space)
      refuse_line(path, header.line, "its three coordinates do not state the same kind of unit.");
    columns.space = space;
    if (space == PointSpace::kVoxels) continue;
    if (stated.is_physical() != unit.is_physical()) {
      refuse_line(path, header.line,
                  fmt::format("'{}' is not in the field's unit, {}, and cannot be converted to it.", header[found[0]],
                              unit.name()));
    }
    const bool is_ras = axes == "ras" || std::ranges::count(words, "ras") > 0;
    columns.scale[axis] =
        (is_ras && axis < 2 ? -1 : 1) * (unit.is_physical() ? stated.millimetres / unit.millimetres : 1);
  }
  return columns;
}

}  // namespace volmatch::io
