// The directions of a residual's gradients, as seen along each axis of the grid.
#pragma once

#include "core/compute/central_differences.h"
#include "core/compute/stage.h"

namespace volmatch {

/// The axes that span the slices across `axis`: 0 and 1. `which` = 2 gives `axis` itself.
VM_INLINE constexpr int slice_axis(int axis, int which) { return (axis + 1 + which) % 3; }

/// For each axis, sums over a cell: the cosine and the sine of twice the gradient's angle in the slice, and the count.
/// Each voxel counts alike, so rings, which are everywhere, outweigh a misfit at an outline.
struct SumDirections {
  static constexpr int kLevels = 2, kSide = 1 << kLevels, kChannels = 9;
  FloatsIn residual;
  FloatsOut out;

  VM_INLINE void operator()(Int3 cell) const {
    Float3 sums[3];
    for (int row = 0; row < kSide * kSide; ++row) {
      // The residual is smooth, so one voxel of each line along any axis tells nearly as much as all.
      const int y = row % kSide, z = row / kSide;
      const Int3 at = cell * kSide + Int3{(y + z) % kSide, y, z};
      if (!residual.contains(at)) continue;
      const Float3 gradient = central_differences(residual, at);
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const float a = gradient[slice_axis(axis, 0)], b = gradient[slice_axis(axis, 1)], norm = a * a + b * b;
        if (norm > 1e-20F) sums[axis] += Float3{a * a - b * b, 2 * a * b, norm} * (1 / norm);
      }
    }
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) out.set_vector(cell, sums[axis], 3 * axis);
  }
};

/// Slice z of the output sums those of axis z along that axis, and across it over blocks of so many cells.
struct ProjectDirections {
  FloatsIn cells;
  Int3 block;
  FloatsOut out;

  VM_INLINE void operator()(Int3 column) const {
    const int axis = column.z;
    const Int3 first =
        (Int3::unit(slice_axis(axis, 0)) * column.x + Int3::unit(slice_axis(axis, 1)) * column.y) * block;
    const Int3 end = lesser(first + block + Int3::unit(axis) * cells.size, cells.size);
    Float3 sum;
    for (int z = first.z; z < end.z; ++z) {
      for (int y = first.y; y < end.y; ++y) {
        for (int x = first.x; x < end.x; ++x) sum += cells.vector({x, y, z}, 3 * axis);
      }
    }
    out.set_vector(column, sum);
  }
};

VM_STAGE(SumDirections);
VM_STAGE(ProjectDirections);

}  // namespace volmatch
