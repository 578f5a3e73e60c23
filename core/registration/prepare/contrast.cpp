#include "core/registration/prepare/contrast.h"

#include <algorithm>
#include <array>

#include "core/compute/filters.h"
#include "core/registration/prepare/import_stages.h"

namespace volmatch {
namespace {

/// Rounding leaves traces like this in flat regions.
constexpr float kTrace = 1e-9F;

struct Median {
  float value;
  int among;
};

/// Of the values above kTrace. A GPU waits for this, so a histogram of the leading bits first leaves few to select
/// from.
Median median_above_traces(const std::vector<float>& values) {
  const auto bin_of = [](float value) {
    return select_bits(value > kTrace, std::bit_cast<std::uint32_t>(value) >> 20, 0U);
  };
  std::array<int, 2048> counts{};
  for (const float value : values) ++counts[bin_of(value)];
  const int among = int(values.size()) - counts[0];
  if (among == 0) return {1e-3F, 0};
  int rank = among / 2;
  std::uint32_t bin = 1;
  for (; rank >= counts[bin]; ++bin) rank -= counts[bin];
  std::vector<float> middle;
  std::ranges::copy_if(values, std::back_inserter(middle), [&](float value) { return bin_of(value) == bin; });
  std::ranges::nth_element(middle, middle.begin() + rank);
  // Moments in single precision cannot resolve less.
  return {std::max(middle[rank], 1e-5F), among};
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
  std::vector<float> sizes = values_;
  for (float& value : sizes) value = std::abs(value);
  const Median in_subject = median_above_traces(values_), overall = median_above_traces(sizes);
  // Between sparse beads, air is all there is to measure.
  if (in_subject.among < (overall.among - in_subject.among) / 10) return {overall.value, overall.value};
  return {greater(overall.value, tuning.least_contrast_share * in_subject.value), in_subject.value};
}

}  // namespace volmatch
