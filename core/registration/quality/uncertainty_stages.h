// Predicts the error of each node.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/warp/neighbourhood.h"

namespace volmatch {

/// From smoothed CompareDescriptors. Landmarks on real pairs are off by about what is unexplained over what is.
struct ErrorFromSimilarity {
  FloatsIn differences;
  float scale, least_similarity;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float similarity = greater(0.0F, differences(at, 1) - differences(at, 0)) / (differences(at, 1) + 1e-6F);
    out(at) = scale * (1 - similarity) / (similarity + least_similarity);
  }
};

/// The noise that a fit has let through, and what it misses where the field bends or jumps.
struct ErrorFromVariance {
  FloatsIn variance, field, otherwise;
  float bend_error, node_length;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(field, at);
    float bends = 0;
    VM_UNROLL
    for (int face = 0; face < 6; face += 2) {
      const Float3 bend = around.steps[face] + around.steps[face + 1];
      bends += dot(bend, bend) * float(field.contains(at + face_step(face)) & field.contains(at + face_step(face + 1)));
    }
    const float own = node_length * std::sqrt(variance(at) + squared(bend_error) * bends);
    out(at) = is_known(own) ? own : otherwise(at);
  }
};

VM_STAGE(ErrorFromSimilarity);
VM_STAGE(ErrorFromVariance);

}  // namespace volmatch
