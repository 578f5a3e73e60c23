// When a pair counts as large, and how it is then cut up. These follow the geometry alone, so that memory changes the
// time and never the answer. Only tests set others.
#pragma once

#include <cstdint>

namespace volmatch {

struct BrickSizes {
  /// A volume with more voxels is never in memory as a whole. A pair of this size takes about 6 GiB.
  double most_whole_voxels = 1.6e8;
  /// Its overview is the first level with at most so many, which is where the linear models stop anyway.
  double most_overview_voxels = 25e6;
  /// A brick with its halo. It then is one tile of the refinement, and needs no further halos inside.
  double most_brick_voxels = 24e6;
  /// Of each volume, for bricks that are read together. Two such groups are in memory.
  std::int64_t most_bytes_ahead = 400'000'000;
  /// Neighbours fade into each other up to the first so many working voxels from their common face. The halo has
  /// eight more, which is as far as a face disturbs the fit. Both are even.
  int ramp = 8;
  int halo = 16;
  /// Bricks match blocks from this level down. Above it, the overview's descriptors are as good as theirs.
  int top_level = 3;
  /// The side of the brick that measures the noise floors, and tries the last steps.
  int pilot_side = 128;
  /// How far the moving volume is read past where it is expected, and the fixed one past a region, in voxels.
  int margin = 32;
};

}  // namespace volmatch
