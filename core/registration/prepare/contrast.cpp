#include "core/registration/prepare/contrast.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/compute/filters.h"
#include "core/registration/prepare/import_stages.h"

namespace volmatch {
namespace {

/// Rounding leaves traces like this in flat regions.
constexpr float kTrace = 1e-9F;

/// Of the leading bits of a sample's size.
constexpr int kBins = 2048;
int bin_of(float value) { return int(std::bit_cast<std::uint32_t>(value) >> 20) % kBins; }

/// Where the median of a histogram lies, whose bin 0 is empty.
struct Middle {
  int total = 0, bin = 1, rank = 0;

  explicit Middle(std::span<const int> counts) : total(std::reduce(counts.begin(), counts.end())), rank(total / 2) {
    for (; total > 0 && rank >= counts[bin]; ++bin) rank -= counts[bin];
  }
  /// `sizes` are those in the bin.
  float select(std::vector<float>& sizes) const {
    if (total == 0) return 1e-3F;
    std::ranges::nth_element(sizes, sizes.begin() + rank);
    // Moments in single precision cannot resolve less.
    return std::max(sizes[rank], 1e-5F);
  }
};

/// `values` are negative in air. A GPU waits for this, so a histogram first leaves few to select from.
Contrast contrast_of(std::span<const float> values, const Tuning& tuning) {
  // Without branches, which would be guessed wrong for every other value. Traces go to bin 0, which no other reaches.
  const auto counted_bin = [](float value) { return bin_of(value) * int(std::abs(value) > kTrace); };
  std::array<std::array<int, kBins>, 2> counts{};
  for (const float value : values) ++counts[int(value < 0)][counted_bin(value)];
  auto& [solid, all] = counts;
  all[0] = solid[0] = 0;
  std::ranges::transform(all, solid, all.begin(), std::plus());
  const Middle of_all(all), of_solid(solid);
  std::vector<float> all_sizes(all[of_all.bin] + 1), solid_sizes(solid[of_solid.bin] + 1);
  int in_all = 0, in_solid = 0;
  for (const float value : values) {
    const int bin = counted_bin(value);
    all_sizes[in_all] = solid_sizes[in_solid] = std::abs(value);
    in_all += int(bin == of_all.bin);
    in_solid += int(bin == of_solid.bin) & int(value > 0);
  }
  all_sizes.pop_back(), solid_sizes.pop_back();
  const float overall = of_all.select(all_sizes), in_subject = of_solid.select(solid_sizes);
  // Between sparse beads, air is all there is to measure.
  if (of_solid.total < (of_all.total - of_solid.total) / 10) return {overall, overall};
  return {greater(overall, tuning.least_contrast_share * in_subject), in_subject};
}

}  // namespace

ContrastSample::ContrastSample(Int3 size, float air) : air_(air) {
  while (count(divide_up(size, Int3::all(stride_))) > 16384) ++stride_;
  first_ = (size - 1 - (size - 1) / stride_ * stride_) / 2;
}

void ContrastSample::add(const Floats& image, const Tile& tile) {
  const Int3 skipped = points_before(tile.core.first), points = points_before(tile.core.end()) - skipped;
  if (count(points) == 0) return;
  const Int3 first = first_ + skipped * stride_ - tile.box.first;
  values_.resize(values_.size() + count(points));
  make_image<SampleContrast>(image.executor(), points, 1, image, first, stride_, air_)
      .download_to(&values_[values_.size() - count(points)]);
}

Contrast ContrastSample::contrast(const Tuning& tuning) const { return contrast_of(values_, tuning); }

std::vector<Contrast> ContrastSample::measure(std::span<const Floats> images, float air, const Tuning& tuning) {
  std::vector<ContrastSample> lattices;
  std::vector<int> starts{0};
  for (const Floats& image : images) {
    const ContrastSample& lattice = lattices.emplace_back(image.size(), air);
    starts.push_back(starts.back() + int(count(lattice.points_before(image.size()))));
  }
  const Floats samples(images[0].executor(), {starts.back(), 1, 1});
  for (std::size_t index = 0; index < images.size(); ++index) {
    const ContrastSample& lattice = lattices[index];
    const FloatsOut out{samples.data() + starts[index], lattice.points_before(images[index].size())};
    samples.executor().run(out.size, SampleContrast{images[index], lattice.first_, lattice.stride_, air, out});
  }
  const std::vector<float> values = samples.download();
  std::vector<Contrast> contrasts(images.size());
  tbb::parallel_for(std::size_t{0}, images.size(), [&](std::size_t index) {
    contrasts[index] = contrast_of({values.begin() + starts[index], values.begin() + starts[index + 1]}, tuning);
  });
  return contrasts;
}

}  // namespace volmatch
