// The field that undoes a transform.
#pragma once

#include "core/fields/tally.h"
#include "core/fields/transform.h"
#include "core/fields/workspace.h"

namespace volmatch {

struct Inverse {
  /// v with transform(y + v(y)) = y.
  Volume field;
  /// How far that misses, over the overlap: the voxels that come from within the transform's first field.
  Tally residual;
  /// The voxels of the overlap for which no source was found, as happens where the transform folds.
  std::int64_t unsolved = 0;

  /// The overlap's share of the grid.
  double overlap() const { return double(residual.count) / double(field.grid.voxels()); }
};

/// `transform` is not linear, and `grid` has its unit. Outside the overlap, the result is a smooth extrapolation.
/// A chain of fields is first made one field.
Inverse invert(const Workspace& workspace, const Transform& transform, const Grid& grid);

}  // namespace volmatch
