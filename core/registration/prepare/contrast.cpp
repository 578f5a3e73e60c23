#include "core/registration/prepare/contrast.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/prepare/import_stages.h"

namespace volmatch {
namespace {

/// Rounding leaves traces like this in flat regions.
constexpr float kTrace = 1e-9F;

float median_size(std::span<float> values) {
  if (values.empty()) return 1e-3F;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle, {}, [](float value) { return std::abs(value); });
  // Moments in single precision cannot resolve less.
  return std::max(std::abs(*middle), 1e-5F);
}

}  // namespace

ContrastSample::ContrastSample(Int3 size, float air) : air_(air) {
  while (count(divide_up(size, Int3::all(stride_))) > 16384) ++stride_;
  first_ = (size - 1 - (size - 1) / stride_ * stride_) / 2;
}

Floats ContrastSample::take(const Floats& image, const Tile& tile) const {
  const Int3 skipped = points_before(tile.core.first), points = points_before(tile.core.end()) - skipped;
  if (count(points) == 0) return {};
  const Int3 first = first_ + skipped * stride_ - tile.box.first;
  return make_image<SampleContrast>(image.executor(), points, 1, image, first, stride_, air_);
}

Contrast ContrastSample::contrast(const Tuning& tuning) noexcept {
  std::erase_if(values_, [](float value) { return !(std::abs(value) > kTrace); });
  const std::span solid(values_.begin(),
                        std::partition(values_.begin(), values_.end(), [](float value) { return value > 0; }));
  const float in_subject = median_size(solid), overall = median_size(values_);
  // Between sparse beads, air is all there is to measure.
  if (solid.size() < (values_.size() - solid.size()) / 10) return {overall, overall};
  return {greater(overall, tuning.least_contrast_share * in_subject), in_subject};
}

}  // namespace volmatch
