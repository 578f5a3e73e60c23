#include "core/registration/motion/fitted_pose.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/motion/rigid_maps.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {

Affine fitted_pose(const ImagePair& pair, const Deformation& fitted, const Affine& found) {
  // Six parameters need no more, and a GPU waits for them.
  constexpr double kMostNodes = 4096;
  const int level = greater(1, pair.fixed.first_level_within(kMostNodes));
  const Grid grid = pair.fixed.grid(level);
  const Floats images[] = {fitted.field.on_level(level, pair.fixed).nodes, compare_images(pair, fitted, level - 1)};
  const std::vector<std::vector<float>> values = download_together(images);
  const FloatsIn shifts{values[0].data(), grid.size}, differences{values[1].data(), grid.size};
  std::vector<PointMatch> matches;
  std::vector<double> weights;
  const Affine before = found * grid.physical_from_index, after = fitted.linear * grid.physical_from_index;
  for (std::int64_t index = 0; index < grid.voxels(); ++index) {
    const Int3 at = voxel_at(index, grid.size);
    const double gain = differences(at, 1) - differences(at, 0);
    if (!(gain > 0)) continue;
    matches.push_back({before(at.as<double>()), after(at.as<double>() + shifts.vector(at).as<double>())});
    weights.push_back(gain);
  }
  return matches.empty() ? found : least_squares_rigid(matches, std::move(weights)) * found;
}

}  // namespace volmatch
