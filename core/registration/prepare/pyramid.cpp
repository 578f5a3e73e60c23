#include "core/registration/prepare/pyramid.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/prepare/import_stages.h"

namespace volmatch {
namespace {

/// Gathers the contrast on one lattice over an image, whatever its tiles.
class ContrastSample {
 public:
  ContrastSample(Int3 size, float air) : air_(air) {
    while (count(divide_up(size, Int3::all(stride_))) > 16384) ++stride_;
    first_ = (size - 1 - (size - 1) / stride_ * stride_) / 2;
  }

  void add(const Floats& image, const Tile& tile) {
    const auto points_before = [&](Int3 voxel) { return divide_up(voxel - first_, Int3::all(stride_)); };
    const Int3 skipped = points_before(tile.core.first), points = points_before(tile.core.end()) - skipped;
    if (count(points) == 0) return;
    const Int3 first = first_ + skipped * stride_ - tile.box.first;
    for (const float value :
         make_image<SampleContrast>(image.executor(), points, 1, image, first, stride_, air_).download()) {
      // Rounding leaves traces like this in flat regions.
      if (std::abs(value) > 1e-9F) (value > 0 ? values_ : in_air_).push_back(std::abs(value));
    }
  }

  Contrast contrast(const Tuning& tuning) {
    const float in_subject = median(values_);
    // Between sparse beads, air is all there is to measure.
    const bool is_sparse = values_.size() < in_air_.size() / 10;
    values_.insert(values_.end(), in_air_.begin(), in_air_.end());
    const float overall = median(values_);
    return is_sparse ? Contrast{overall, overall}
                     : Contrast{greater(overall, tuning.least_contrast_share * in_subject), in_subject};
  }

 private:
  static float median(std::vector<float>& values) {
    if (values.empty()) return 1e-3F;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    // Moments in single precision cannot resolve less.
    return std::max(*middle, 1e-5F);
  }

  float air_;
  int stride_ = 1;
  Int3 first_;
  std::vector<float> values_, in_air_;
};

Contrast contrast_of(const Floats& image, float air, const Tuning& tuning) {
  const Box whole{{}, image.size()};
  ContrastSample sample(whole.size, air);
  sample.add(image, {whole, whole});
  return sample.contrast(tuning);
}

}  // namespace

Pyramid::Pyramid(Tiler tiler, const Scan& scan, const Sampling& sampling, const Tuning& tuning)
    : tiler_(std::move(tiler)),
      scan_(scan),
      sampling_(sampling),
      tuning_(tuning),
      grid_(sampling.working(scan.usable_grid())) {
  if (tiler_.stores_on_device()) {
    Floats image = load_working_image(tiler_, scan_, sampling_, {{}, grid_.size});
    levels_.push_back({image.shared(), contrast_of(image, air(), tuning_)});
    return;
  }
  ContrastSample sample(grid_.size, air());
  Floats half;
  for (const Tile& tile : tiler_.tiles(grid_.size, {2, 2, [](Int3 size) { return 24 * count(size); }})) {
    const Floats image = load_working_image(tiler_, scan_, sampling_, tile.box);
    sample.add(image, tile);
    tiler_.keep_core(half, size(1), halve(image), tile.coarser(1));
  }
  levels_.push_back({{}, sample.contrast(tuning_)});
  levels_.push_back({half.shared(), contrast_of(half, air(), tuning_)});
}

const Pyramid::Level& Pyramid::at(int level) const {
  while (std::ssize(levels_) <= level) {
    const Floats image = halve(levels_.back().image);
    levels_.push_back({image.shared(), contrast_of(image, air(), tuning_)});
  }
  return levels_[level];
}

Floats Pyramid::whole(int level) const {
  Floats image = at(level).image.shared();
  if (image) return image;
  for (const Tile& tile : tiler_.tiles(grid_.size, {0, 1, [](Int3 size) { return 24 * count(size); }}))
    tiler_.keep_core(image, grid_.size, read(0, tile.box), tile);
  return image;
}

Floats Pyramid::read(int level, const Box& box) const {
  const Floats& image = at(level).image;
  return image ? tiler_.fetch(image, box) : load_working_image(tiler_, scan_, sampling_, box);
}

Descriptors Pyramid::describe(const Floats& image, int level, int pooling) const {
  if (pooling == 0) return describe_sharply(image, tuning_.refinement_noise_floor * contrast(level));
  return pool(describe_widely(image, tuning_.search_noise_floor * contrast(level)), pooling);
}

Descriptors Pyramid::descriptors(int level, int pooling) const {
  if (!descriptors_.contains(level)) {
    Descriptors pooled;
    const TileShape shape{kDescriptorHalo, 2, [](Int3 size) { return kDescribingBytes * count(size); }};
    for (const Tile& tile : tiler_.tiles(size(level), shape))
      tiler_.keep_core(pooled, size(level + 1), describe(read(level, tile.box), level, 1), tile.coarser(1));
    descriptors_[level] = std::move(pooled);
  }
  return pool(descriptors_[level].shared(), pooling - 1);
}

}  // namespace volmatch
