#include "core/registration/prepare/contrast.h"

#include <algorithm>
#include <array>

#include "core/compute/filters.h"
#include "core/registration/prepare/import_stages.h"

namespace volmatch {
namespace {

/// Rounding leaves traces like this in flat regions.
constexpr float kTrace = 1e-9F;

/// Without branches, which would be guessed wrong for every other value.
template <class Keeps>
std::vector<float> sizes_of(const std::vector<float>& values, const Keeps& keeps) {
  std::vector<float> kept(values.size());
  std::size_t size = 0;
  for (const float value : values) {
    kept[size] = std::abs(value);
    size += std::size_t(keeps(value));
  }
  kept.resize(size);
  return kept;
}

/// Of positive values. A GPU waits for this, so a histogram of the leading bits first leaves few to select from.
float median(const std::vector<float>& values) {
  if (values.empty()) return 1e-3F;
  const auto bin_of = [](float value) { return std::bit_cast<std::uint32_t>(value) >> 20; };
  std::array<int, 2048> counts{};
  for (const float value : values) ++counts[bin_of(value)];
  auto rank = int(values.size() / 2);
  std::uint32_t bin = 0;
  for (; rank >= counts[bin]; ++bin) rank -= counts[bin];
  std::vector<float> middle = sizes_of(values, [&](float value) { return bin_of(value) == bin; });
  std::ranges::nth_element(middle, middle.begin() + rank);
  // Moments in single precision cannot resolve less.
  return std::max(middle[rank], 1e-5F);
}

}  // namespace

ContrastSample::ContrastSample(Int3 size, float air) : air_(air) {
  while (count(divide_up(size, Int3::all(stride_))) > 16384) ++stride_;
  first_ = (size - 1 - (size - 1) / stride_ * stride_) / 2;
}

void ContrastSample::add(const Floats& image, const Tile& tile) {
  const auto points_before = [&](Int3 voxel) { return divide_up(voxel - first_, Int3::all(stride_)); };
  const Int3 skipped = points_before(tile.core.first), points = points_before(tile.core.end()) - skipped;
  if (count(points) == 0) return;
  const Int3 first = first_ + skipped * stride_ - tile.box.first;
  values_.resize(values_.size() + count(points));
  make_image<SampleContrast>(image.executor(), points, 1, image, first, stride_, air_)
      .download_to(&values_[values_.size() - count(points)]);
}

Contrast ContrastSample::contrast(const Tuning& tuning) const {
  const std::vector<float> all = sizes_of(values_, [](float value) { return std::abs(value) > kTrace; }),
                           solid = sizes_of(values_, [](float value) { return value > kTrace; });
  const float overall = median(all), in_subject = median(solid);
  // Between sparse beads, air is all there is to measure.
  if (solid.size() < (all.size() - solid.size()) / 10) return {overall, overall};
  return {greater(overall, tuning.least_contrast_share * in_subject), in_subject};
}

}  // namespace volmatch
