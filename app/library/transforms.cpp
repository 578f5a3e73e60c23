#include "app/library/transforms.h"

namespace volmatch {

void warp_in_place(const Workspace& workspace, std::span<Volume> images, const Transform& transform, const Grid& grid,
                   const WarpOptions& options) {
  for (Volume& image : images) image = warp(workspace, image, transform, grid, options);
}

Regions regions_on(const Workspace& workspace, const Volume& mask, const Grid& grid) {
  Regions regions = number_regions(mask);
  if (!mask.grid.coincides_with(grid))
    regions.numbers = warp(workspace, regions.numbers, {}, grid, {Interpolation::kLabels});
  return regions;
}

}  // namespace volmatch
