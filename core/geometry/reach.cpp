#include "core/geometry/reach.h"

#include "core/geometry/interpolate.h"

namespace volmatch {

Box reached_box(const Grid& from, const std::function<Double3(Double3)>& map, const Grid& to, Int3 margin) {
  constexpr int kSteps = 16;
  const Affine index_from_physical = to.index_from_physical();
  const Int3 lattice = Int3::all(kSteps + 1);
  Box box;
  for (std::int64_t point = 0; point < count(lattice); ++point) {
    const Double3 voxel = (voxel_at(point, lattice) * (from.size - 1)).as<double>() / double(kSteps);
    const Double3 place = nearest_inside(index_from_physical(map(from.physical_from_index(voxel))), to.size);
    box = box.joined({(place + 0.5).as<int>(), Int3::all(1)});
  }
  return box.grown(margin, to.size);
}

Box box_under(const Grid& from, const Grid& to) {
  const Affine index = from.index_in(to);
  const auto nearest = [&](Double3 corner) { return (nearest_inside(index(corner), to.size) + 0.5).as<int>(); };
  const Int3 first = nearest(Double3::all(-0.49));
  return {first, nearest(from.size.as<double>() - 0.51) + 1 - first};
}

}  // namespace volmatch
