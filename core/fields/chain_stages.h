// Follows a chain of transforms from each voxel of a tile.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/chain.h"

namespace volmatch {

/// Empty if low > high.
struct IndexRange {
  Int3 low = Int3::all(kMaxAxisVoxels), high = Int3::all(-1);

  VM_INLINE IndexRange joined(const IndexRange& other) const {
    return {lesser(low, other.low), greater(high, other.high)};
  }
};

/// Which voxels of a volume the chain leads to, a column along y at a time.
struct FindReach {
  Chain index_from_voxel;
  Box tile;
  Int3 size;
  View<IndexRange> out;

  VM_INLINE void operator()(Int3 column) const {
    IndexRange range;
    for (Int3 at = column; at.y < tile.size.y; ++at.y) {
      const Double3 index = index_from_voxel(tile.first + at);
      if (is_inside(index + 1, size + 2)) range = range.joined({index.as<int>(), index.as<int>()});
    }
    out(column) = range;
  }
};

/// The one field that does what the chain does.
struct ComposeChain {
  Chain moved_from_voxel;
  Affine point_from_voxel;
  Int3 first;
  Window<Float3> out;

  VM_INLINE void operator()(Int3 at) const {
    at += first;
    out(at) = (moved_from_voxel(at) - point_from_voxel(at.as<double>())).as<float>();
  }
};

VM_STAGE(FindReach);
VM_STAGE(ComposeChain);

}  // namespace volmatch
