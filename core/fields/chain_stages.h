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

/// Which voxels of a volume are nearest to where the chain leads, a column along y at a time.
struct FindReach {
  Chain index_from_voxel;
  Box tile;
  Int3 size;
  View<IndexRange> out;

  VM_INLINE void operator()(Int3 column) const {
    IndexRange range;
    for (Int3 at = column; at.y < tile.size.y; ++at.y) {
      const Int3 voxel = nearest_inside(index_from_voxel(tile.first + at), size).as<int>();
      range = range.joined({voxel, voxel});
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

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    at += first;
    const Points<Lanes> moved = moved_from_voxel.follow<Lanes>(at);
    Float3* vectors = &out(at);
    for (int lane = 0; lane < Lanes; ++lane)
      vectors[lane] = (moved[lane] - point_from_voxel((at + Int3{lane, 0, 0}).as<double>())).template as<float>();
  }
};

VM_STAGE(FindReach);
VM_STAGE(ComposeChain);

}  // namespace volmatch
