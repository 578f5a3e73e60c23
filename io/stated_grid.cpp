#include "io/stated_grid.h"

#include <cmath>

namespace volmatch::io {

std::string geometry_fault(const Grid& grid) {
  const auto& [axes, origin] = grid.physical_from_index;
  const Double3 spacing = grid.spacing();
  if (!std::isfinite(float(length(spacing) + length(origin)))) return "its spacing or origin is not a finite number";
  if (!std::isnormal(float(least(spacing)))) return "an axis has zero spacing";
  if (std::abs(axes.determinant()) < 1e-3 * spacing.x * spacing.y * spacing.z) return "its axes lie in one plane";
  return {};
}

bool is_invertible(const Affine& map) {
  return std::isnormal(map.linear.determinant()) && std::isfinite(length(map.offset));
}

Grid with_spacing(const Grid& grid, Double3 millimetres) {
  Grid spaced = grid.in_unit(LengthUnit{});
  Mat3<double>& axes = spaced.physical_from_index.linear;
  axes = axes * Mat3<double>::diagonal(millimetres / spaced.spacing());
  return spaced;
}

}  // namespace volmatch::io
