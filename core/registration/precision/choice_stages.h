// Chooses between the refined field and the precise one.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

/// How much the images say about a node, and that times its move, the move's fourth power, and its predicted error. A
/// jump counts as half a voxel.
struct WeighMove {
  FloatsIn equations, before, after, variance;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float weight = std::sqrt(NormalEquations::load(equations, at).curvature.trace());
    const float move = lesser(length(after.vector(at) - before.vector(at)), 0.25F);
    out.set_vector(at, Float3{1, move, squared(squared(move))} * weight);
    out(at, 3) = weight * std::sqrt(variance(at));
  }
};

/// Goes back to the refined field, in place, where most voxels nearby differ by far more than noise: something has
/// changed there, or one organ has moved in a body at rest.
struct KeepWhereMismatched {
  FloatsIn refined, outliers;
  float most_outliers;
  FloatsOut precise, variance;

  VM_INLINE void operator()(Int3 at) const {
    const float share = clamped((outliers(at) - most_outliers) / (1 - most_outliers) * 2, 0.0F, 1.0F);
    precise.set_vector(at, precise.vector(at) + (refined.vector(at) - precise.vector(at)) * share);
    variance(at) += share > 0.5F ? kMissing : 0;
  }
};

VM_STAGE(WeighMove);
VM_STAGE(KeepWhereMismatched);

}  // namespace volmatch
