// Means, variances and the covariance of two images in a window.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

/// What smoothed CellMoments say about a window.
struct LocalStatistics {
  float known, fixed_mean, warped_mean, fixed_variance, warped_variance, covariance;

  VM_INLINE LocalStatistics(Float3 first, Float3 second) : known(greater(first.x, 1e-6F)) {
    const float share = 1 / known;
    fixed_mean = first.y * share;
    warped_mean = first.z * share;
    fixed_variance = greater(second.x * share - squared(fixed_mean), 0.0F);
    warped_variance = greater(second.y * share - squared(warped_mean), 0.0F);
    covariance = second.z * share - fixed_mean * warped_mean;
  }
  VM_INLINE LocalStatistics(FloatsIn moments, Int3 at)
      : LocalStatistics(moments.vector(at, 0), moments.vector(at, 3)) {}

  /// The part of the fixed variance that no gain and offset explain.
  VM_INLINE float residual() const {
    return greater(fixed_variance - squared(covariance) / (warped_variance + 1e-9F), 0.0F);
  }
};

struct IntensityModel {
  float fixed_noise, warped_noise;  ///< Variances well below these count as no structure.
  float least_mismatch;             ///< Caps the weight where the correlation is near 1.
};

/// fixed ≈ gain · warped + offset in a window, with a gain that treats both alike, and the weight of the squared
/// residual. That is high where intensities correspond, of either sign, and near 0 where they do not.
struct LocalGain {
  float correlation, gain, offset, weight;

  VM_INLINE LocalGain(const LocalStatistics& local, const IntensityModel& model) {
    const float variance_f = local.fixed_variance + model.fixed_noise,
                variance_w = local.warped_variance + model.warped_noise;
    correlation = lesser(std::fabs(local.covariance) / std::sqrt(variance_f * variance_w), 1.0F);
    const float ratio = std::sqrt(variance_f / variance_w);
    gain = local.covariance < 0 ? -ratio : ratio;
    offset = local.fixed_mean - gain * local.warped_mean;
    weight = squared(correlation) / (variance_f * (1 - correlation + model.least_mismatch));
  }
};

/// A small window's own offset explains away a wall that lies on the wrong tissue. In like contrasts, the gain and
/// offset of a wide window therefore take over where the small one's means disagree with them by more than shading
/// would, and join in where it finds no correlation.
struct WideModel {
  float same_modality = 0;  ///< Of the contrasts, from 0 to 1.
  float shading = 0;

  VM_INLINE LocalGain fit(const LocalStatistics& local, const LocalStatistics& wide,
                          const IntensityModel& model) const {
    LocalGain own(local, model);
    const LocalGain around(wide, model);
    const float misfit = squared(local.fixed_mean - around.gain * local.warped_mean - around.offset);
    const float taken = same_modality * misfit / (misfit + squared(shading) + 1e-12F);
    const float explained = float(own.gain * around.gain > 0) * squared(own.correlation);
    const float added = around.weight * (taken + same_modality * squared(1 - explained));
    own.weight = own.weight * (1 - taken) + added;
    const float share = added / (own.weight + 1e-12F);
    own.gain += (around.gain - own.gain) * share;
    own.offset += (around.offset - own.offset) * share;
    return own;
  }
};

}  // namespace volmatch
