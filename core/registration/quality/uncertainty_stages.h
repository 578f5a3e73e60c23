// The covariance of a fit's error, summed over bands of wavelengths.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/tensor.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

/// After the NormalEquations: the power of the noise in the forces, and the share of the penalty.
constexpr int kNoiseChannel = NormalEquations::kChannels, kShareChannel = kNoiseChannel + 1,
              kEvidenceChannels = kShareChannel + 1;

/// A force that is the mean of `independent` others has kept that share of their power. Errors that are alike over a
/// wide area show only on coarse grids, so the greatest power so far is carried on.
struct MeasureNoise {
  FloatsIn evidence;
  bool is_first;    ///< Then `evidence` has only the equations.
  FloatsIn shares;  ///< May be empty.
  float independent;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const NormalEquations own = NormalEquations::load(evidence, at);
    own.store(out, at);
    out(at, kNoiseChannel) =
        greater(independent * dot(own.force, own.force), is_first ? 0 : evidence(at, kNoiseChannel));
    out(at, kShareChannel) = !is_first ? evidence(at, kShareChannel) : shares.data != nullptr ? shares(at) : 1;
  }
};

/// Waves of about one length.
struct WaveBand {
  double density = 0;  ///< How many there are for each voxel of level 2.
  double penalty = 1;  ///< What the regulariser asks for one.
};

/// Adds the covariance of some bands, in place. Of each, the fit lets some noise through and misses some motion.
struct AddBandErrors {
  static constexpr int kMostBands = 6;
  FloatsIn evidence;
  FloatsIn totals;  ///< The sums of the finest evidence.
  WaveBand bands[kMostBands];
  double unseen_share;
  /// For the map of the whole volume, which nothing regularises: the variance along a direction without texture.
  double undetermined;
  FloatsOut covariance;

  VM_INLINE void operator()(Int3 at) const {
    // Neighbouring windows never agree exactly on the direction of a fibre, which lends it this share of texture.
    constexpr double kFalseTexture = 2e-4;
    const Symmetric<double> curvature{evidence.vector(at, 0).as<double>(), evidence.vector(at, 3).as<double>()};
    const double usual_noise =
        totals({}, kNoiseChannel) / (double(totals({}, 0) + totals({}, 1) + totals({}, 2)) + 1e-30);
    const double noise = evidence(at, kNoiseChannel) / (curvature.trace() + 1e-30);
    const PrincipalAxes<double> principal = principal_axes(curvature.full());
    const Double3 firm = greater(principal.values - kFalseTexture * curvature.trace(), Double3{});
    Double3 variances;
    for (const WaveBand& band : bands) {
      const double penalty = band.penalty * evidence(at, kShareChannel);
      variances +=
          (firm * noise + unseen_share * usual_noise * penalty) * band.density / ((firm + penalty) * (firm + penalty));
    }
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (undetermined > 0) variances[axis] = firm[axis] > 0 ? lesser(variances[axis], undetermined) : undetermined;
    }
    const auto own = Symmetric<double>::along(principal.axes, variances);
    covariance.set_vector(at, covariance.vector(at, 0) + own.diagonal.as<float>(), 0);
    covariance.set_vector(at, covariance.vector(at, 3) + own.mixed.as<float>(), 3);
  }
};

/// The covariance and the standard deviations along the axes of space, and the root of their squares' sum.
struct ErrorsInSpace {
  FloatsIn covariance;
  Mat3<float> unit_along_axes;  ///< Each column has an axis' part in the three displacements.
  Symmetric<float> everywhere;  ///< A further covariance, in space.
  FloatsOut in_space, axes, out;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> own{covariance.vector(at, 0), covariance.vector(at, 3)};
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      in_space(at, axis) =
          greater(dot(unit_along_axes[axis], own * unit_along_axes[axis]), 0.0F) + everywhere.diagonal[axis];
      in_space(at, 3 + axis) =
          dot(unit_along_axes[(axis + 1) % 3], own * unit_along_axes[(axis + 2) % 3]) + everywhere.mixed[axis];
      axes(at, axis) = std::sqrt(in_space(at, axis));
    }
    out(at) = length(axes.vector(at));
  }
};

VM_STAGE(MeasureNoise);
VM_STAGE(AddBandErrors);
VM_STAGE(ErrorsInSpace);

}  // namespace volmatch
