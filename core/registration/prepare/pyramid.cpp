#include "core/registration/prepare/pyramid.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/prepare/image_stages.h"

namespace volmatch {
namespace {

Level make_level(const Grid& grid, Floats image) {
  int stride = 1;
  while (count(divide_up(grid.size, Int3::all(stride))) > 16384) ++stride;
  std::vector<float> samples =
      make_image<SampleContrast>(image.executor(), divide_up(grid.size, Int3::all(stride)), 1, image, stride)
          .download();
  // Rounding leaves traces like this in flat regions.
  constexpr float kFlat = 1e-9F;
  std::erase_if(samples, [](float contrast) { return !(contrast > kFlat); });
  if (samples.empty()) samples.push_back(1e-3F);
  const auto median = samples.begin() + std::ssize(samples) / 2;
  std::nth_element(samples.begin(), median, samples.end());
  // Moments in single precision cannot resolve less.
  return {grid, std::move(image), std::max(*median, 1e-5F)};
}

}  // namespace

Pyramid::Pyramid(const Grid& grid, Floats image) { levels_.push_back(make_level(grid, std::move(image))); }

const Level& Pyramid::operator[](int level) const {
  while (std::ssize(levels_) <= level)
    levels_.push_back(make_level(grid(int(levels_.size())), halve(levels_.back().image)));
  return levels_[level];
}

}  // namespace volmatch
