// The field that undoes another.
#pragma once

#include "core/fields/tally.h"
#include "core/volume.h"

namespace volmatch {

struct Inverse {
  /// v with y + v(y) + u(y + v(y)) = y.
  Volume field;
  /// How far that misses, over the overlap: the voxels that come from within the original field.
  Tally residual;
  /// The voxels of the overlap for which no source was found, as happens where the original folds.
  std::int64_t unsolved = 0;

  /// The overlap's share of the grid.
  double overlap() const { return double(residual.count) / double(field.grid.voxels()); }
};

/// `grid` has the field's unit. Outside the overlap, the result is a smooth extrapolation.
Inverse invert(const Volume& field, const Grid& grid);

}  // namespace volmatch
