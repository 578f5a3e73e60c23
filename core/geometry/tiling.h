// Cuts a volume into boxes and rows.
#pragma once

#include <functional>
#include <vector>

#include "core/geometry/grid.h"

namespace volmatch {

/// Boxes of size `tile`, smaller at the far faces, that cover `size`. x runs fastest.
std::vector<Box> split_into_tiles(Int3 size, Int3 tile);

/// A tile size that `fits` and divides `size` evenly, found by cutting the longest side. Its sides are multiples
/// of `granule`, or whole. Zero if not even one granule fits.
Int3 choose_tile(Int3 size, int granule, const std::function<bool(Int3)>& fits);

/// Whole slices, as many a slab as stay within `voxels`, and at least one.
std::vector<Box> split_into_slabs(Int3 size, std::int64_t voxels);

/// Calls `visit(first voxel of the row)` for each row of a volume of this size, on all threads.
void for_each_row(Int3 size, const std::function<void(Int3)>& visit);

}  // namespace volmatch
