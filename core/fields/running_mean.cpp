#include "core/fields/running_mean.h"

#include <algorithm>

#include "core/compute/view.h"
#include "core/geometry/tiling.h"

namespace volmatch {

RunningMean::RunningMean(const Grid& grid, int components, bool with_spread)
    : mean_(grid, PixelType::kFloat32, components),
      counts_(mean_.as<float>().size()),
      squared_deviations_(with_spread ? counts_.size() : 0) {
  std::ranges::fill(mean_.as<float>(), kMissing);
}

void RunningMean::add(const Volume& volume) {
  const Int3 size = mean_.grid.size;
  const std::span<float> mean = mean_.as<float>();
  volume.visit([&](auto values) {
    for_each_row(size, [&](Int3 row) {
      const std::int64_t first = offset_of(row, size) * mean_.components,
                         end = first + std::int64_t{size.x} * mean_.components;
      for (std::int64_t at = first; at < end; ++at) {
        const auto value = float(values[at]);
        if (!std::isfinite(value)) continue;
        // Welford's update, which stays exact for values that lie far from 0.
        const float before = ++counts_[at] == 1 ? value : mean[at];
        mean[at] = before + (value - before) / float(counts_[at]);
        if (!squared_deviations_.empty()) squared_deviations_[at] += (value - before) * (value - mean[at]);
      }
    });
  });
}

Volume RunningMean::spread() const {
  Volume spread(mean_.grid, PixelType::kFloat32);
  const std::span<float> values = spread.as<float>();
  const std::size_t components = mean_.components;
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
    float variance = 0;
    for (std::size_t at = voxel * components; at < (voxel + 1) * components; ++at)
      variance += squared_deviations_[at] / greater(1.0F, float(counts_[at]));
    values[voxel] = std::sqrt(greater(variance, 0.0F));
  }
  return spread;
}

}  // namespace volmatch
