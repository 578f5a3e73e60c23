// Where rings are sampled: at whole radii and heights, on spokes about their axis.
#pragma once

#include <vector>

#include "core/geometry/grid.h"

namespace volmatch {

struct SpokeLayout {
  /// Of one image. Twice as many gain little, and would take a third of a small volume's memory.
  static constexpr int kSpokes = 32;

  /// All around an axis that passes through the grid.
  static SpokeLayout around(const Grid& grid, const Affine& ring_from_physical);
  /// Over just the arcs that cross a grid, or the place that `linear` takes it to. The axis may lie anywhere.
  static SpokeLayout across(const Grid& grid, const Affine& linear, const Affine& ring_from_physical);

  /// The radii, counted from the first, and the heights that a box of voxels reaches, as x and z.
  Box reached_by(const Box& voxels, const Affine& ring_from_voxel) const;

  Affine ring_from_physical;  ///< The heights start at 0.
  int first_radius = 0;
  Int3 size{};  ///< Radii, spokes and heights.
  /// By spoke and then by radius. A short arc has fewer spokes, and NaN for the rest.
  std::vector<Float3> directions{};
};

}  // namespace volmatch
