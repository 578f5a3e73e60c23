#include "core/registration/precision/ripples.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/precision/lattice_sample.h"
#include "core/registration/precision/ripple_stages.h"

namespace volmatch {
namespace {

Floats smooth_widely(Floats image) {
  for (int stride = 1; stride <= 3; ++stride) {
    Floats smoothed(image.executor(), image.size(), image.channels());
    image.executor().run(image.all_slices(), SmoothWithStride{image, stride, smoothed});
    image = std::move(smoothed);
  }
  return image;
}

}  // namespace

void remove_ripples(const FittedField& fitted, float smoothness, const Tuning& tuning) {
  Executor& executor = fitted.nodes.executor();
  const Int3 size = fitted.nodes.size();
  // Three times, for a sharp edge between the waves that stay and those that go.
  Floats ripples = fitted.nodes.shared();
  for (int round = 0; round < 3; ++round) ripples = combine(ripples, 1, smooth_widely(ripples.shared()), -1);
  const float limit = smoothness * tuning.highest_ripple;
  std::vector<float> sample = sample_lattice(fitted.variance);
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  const Floats heights = smooth_widely(make_image<RateRipples>(executor, size, 1, ripples, fitted.variance,
                                                               tuning.lone_variance * *middle, 100 * limit));
  executor.run(size, RemoveRipples{ripples, heights, limit, fitted.nodes});
}

}  // namespace volmatch
