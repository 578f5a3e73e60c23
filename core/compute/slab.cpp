#include "core/compute/slab.h"

namespace volmatch {
namespace {

/// Smaller slabs would leave a GPU short of threads.
std::int64_t affordable_bytes(const SlabShape& shape, std::int64_t voxels) {
  return greater<std::int64_t>(16 << 20, shape.wanted_bytes * voxels);
}

}  // namespace

std::vector<Slices> SlabShape::cut(Int3 size, int voxels) const {
  const std::int64_t finest = count(size) * voxels;
  const int slabs = clamped(int(divide_up(whole_bytes * finest, affordable_bytes(*this, finest))), 1,
                            greater(size.z / least_slices, 1));
  std::vector<Slices> slices(slabs);
  for (int slab = 0; slab < slabs; ++slab) slices[slab] = {size.z * slab / slabs, size.z * (slab + 1) / slabs};
  return slices;
}

std::int64_t SlabShape::bytes(Int3 size) const {
  // Slices of cells are two thick, and a slab may have nearly twice the least.
  const std::int64_t thinnest = whole_bytes * count(Int3{size.x, size.y, 4 * least_slices + 2});
  return lesser(whole_bytes * count(size), greater(affordable_bytes(*this, count(size)) * 3 / 2, thinnest));
}

}  // namespace volmatch
