#include "app/library/transforms.h"

#include "core/geometry/reach.h"

namespace volmatch {

void warp_in_place(const Workspace& workspace, std::span<Volume> images, const Transform& transform, const Grid& grid,
                   std::span<const WarpOptions> channels) {
  const Transform evaluated = transform.has_formula() ? Transform(compose(workspace, transform, grid)) : transform;
  for (std::size_t index = 0; index < images.size(); ++index)
    images[index] = warp(workspace, images[index], evaluated, grid, channels[index % channels.size()]);
}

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
