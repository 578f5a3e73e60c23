#include "core/geometry/tiling.h"

#include <tbb/parallel_for.h>

namespace volmatch {

std::vector<Box> split_into_tiles(Int3 size, Int3 tile) {
  std::vector<Box> tiles;
  const Int3 counts = divide_up(size, tile);
  for (std::int64_t index = 0; index < count(counts); ++index) {
    const Int3 first = voxel_at(index, counts) * tile;
    tiles.push_back({first, lesser(tile, size - first)});
  }
  return tiles;
}

Int3 choose_tile(Int3 size, int granule, const std::function<bool(Int3)>& fits) {
  Int3 tile = size;
  Int3 parts = Int3::all(1);
  while (!fits(tile)) {
    if (greatest(tile) <= granule) return {};
    const int axis = tile.z == greatest(tile) ? 2 : tile.y == greatest(tile) ? 1 : 0;
    tile[axis] = lesser(size[axis], divide_up(size[axis], ++parts[axis] * granule) * granule);
  }
  return tile;
}

std::vector<Box> split_into_slabs(Int3 size, std::int64_t voxels) {
  const auto slices = int(clamped<std::int64_t>(voxels / size.x / size.y, 1, size.z));
  return split_into_tiles(size, {size.x, size.y, slices});
}

void for_each_row(Int3 size, const std::function<void(Int3)>& visit) {
  const tbb::blocked_range<std::int64_t> rows(0, std::int64_t{size.y} * size.z, divide_up(4096, size.x));
  tbb::parallel_for(rows, [&](const auto& range) {
    for (std::int64_t row = range.begin(); row < range.end(); ++row) visit({0, int(row % size.y), int(row / size.y)});
  });
}

}  // namespace volmatch
