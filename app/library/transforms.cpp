#include "app/library/transforms.h"

#include "core/geometry/reach.h"

namespace volmatch {

Box reached_voxels(const Transform& transform, const Grid& fixed, const Grid& moving, int margin) {
  const PointMap map(transform);
  return reached_box(
      fixed, [&](Double3 point) { return map.forward(point).place; }, moving, Int3::all(margin));
}

Regions regions_on(const Workspace& workspace, const Volume& mask, const Grid& grid) {
  Regions regions = number_regions(mask);
  if (!mask.grid.coincides_with(grid))
    regions.numbers = warp(workspace, regions.numbers, {}, grid, {Interpolation::kLabels});
  return regions;
}

}  // namespace volmatch
