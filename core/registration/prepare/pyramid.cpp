#include "core/registration/prepare/pyramid.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/prepare/import_stages.h"

namespace volmatch {
namespace {

/// Gathers the contrast on one lattice over an image, whatever its tiles.
class ContrastSample {
 public:
  explicit ContrastSample(Int3 size) {
    while (count(divide_up(size, Int3::all(stride_))) > 16384) ++stride_;
    first_ = (size - 1 - (size - 1) / stride_ * stride_) / 2;
  }

  void add(const Floats& image, const Tile& tile) {
    const auto points_before = [&](Int3 voxel) { return divide_up(voxel - first_, Int3::all(stride_)); };
    const Int3 skipped = points_before(tile.core.first), points = points_before(tile.core.end()) - skipped;
    if (count(points) == 0) return;
    const Int3 first = first_ + skipped * stride_ - tile.box.first;
    for (const float value :
         make_image<SampleContrast>(image.executor(), points, 1, image, first, stride_).download()) {
      // Rounding leaves traces like this in flat regions.
      if (value > 1e-9F) values_.push_back(value);
    }
  }

  float median() {
    if (values_.empty()) return 1e-3F;
    const auto middle = values_.begin() + std::ssize(values_) / 2;
    std::nth_element(values_.begin(), middle, values_.end());
    // Moments in single precision cannot resolve less.
    return std::max(*middle, 1e-5F);
  }

 private:
  int stride_ = 1;
  Int3 first_;
  std::vector<float> values_;
};

float contrast_of(const Floats& image) {
  const Box whole{{}, image.size()};
  ContrastSample sample(whole.size);
  sample.add(image, {whole, whole});
  return sample.median();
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
    levels_.push_back({image.shared(), contrast_of(image)});
    return;
  }
  ContrastSample sample(grid_.size);
  Floats half;
  for (const Tile& tile : tiler_.tiles(grid_.size, {2, 2, [](Int3 size) { return 24 * count(size); }})) {
    const Floats image = load_working_image(tiler_, scan_, sampling_, tile.box);
    sample.add(image, tile);
    tiler_.keep_core(half, size(1), halve(image), tile.coarser(1));
  }
  levels_.push_back({{}, sample.median()});
  levels_.push_back({half.shared(), contrast_of(half)});
}

const Pyramid::Level& Pyramid::at(int level) const {
  while (std::ssize(levels_) <= level) {
    const Floats image = halve(levels_.back().image);
    levels_.push_back({image.shared(), contrast_of(image)});
  }
  return levels_[level];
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
