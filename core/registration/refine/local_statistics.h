// Means, variances and the covariance of two images in a window.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

/// What smoothed CellMoments say about a window.
struct LocalStatistics {
  float known, fixed_mean, warped_mean, fixed_variance, warped_variance, covariance;

  VM_INLINE LocalStatistics(FloatsIn moments, Int3 at) : known(greater(moments(at, 0), 1e-6F)) {
    const float share = 1 / known;
    fixed_mean = moments(at, 1) * share;
    warped_mean = moments(at, 2) * share;
    fixed_variance = greater(moments(at, 3) * share - squared(fixed_mean), 0.0F);
    warped_variance = greater(moments(at, 4) * share - squared(warped_mean), 0.0F);
    covariance = moments(at, 5) * share - fixed_mean * warped_mean;
  }

  /// The part of the fixed variance that no gain and offset explain.
  VM_INLINE float residual() const {
    return greater(fixed_variance - squared(covariance) / (warped_variance + 1e-9F), 0.0F);
  }
};

}  // namespace volmatch
