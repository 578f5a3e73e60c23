// Small steps at every voxel that raise the local correlation. Displacements count voxels, in the midway frame.
#pragma once

#include "core/compute/central_differences.h"
#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"
#include "core/registration/terms/local_statistics.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/dilation_stages.h"
#include "core/registration/warp/neighbourhood.h"

namespace volmatch {

/// Rises from 0 to 1 with `ratio`, and is a half where `ratio` is 1.
VM_INLINE float soft_gate(float ratio) {
  const float excess = squared(squared(ratio));
  return excess / (1 + excess);
}

/// From 0 to 1, as the roughness nearby and that of the whole field together pass `half_open`.
struct WeighDetail {
  FloatsIn roughness;
  float overall, half_open;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = soft_gate((roughness(at) + overall) / half_open); }
};

/// The squared local correlation, from smoothed CellMoments.
struct MeasureCorrespondence {
  FloatsIn moments;
  IntensityModel model;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at) = squared(LocalGain(LocalStatistics(moments, at), model).correlation);
  }
};

/// Takes the detail's weight away where the images do not show the same structure.
struct SpareUnmatched {
  FloatsIn detail_weight, correspondence;
  float half_open;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = detail_weight(at) * soft_gate(correspondence(at) / half_open); }
};

/// Lowers the detail's weight, in place, where the NormalEquations of guides hold the field.
struct SpareGuided {
  FloatsIn guidance;
  float half_curvature;
  FloatsOut detail_weight;

  VM_INLINE void operator()(Int3 at) const {
    detail_weight(at) /= 1 + NormalEquations::load(guidance, at).curvature.trace() / half_curvature;
  }
};

/// The force on each voxel, and a bound on its curvature. The residual's part in that keeps steps short where no
/// small step would explain it (Thirion, 1998).
struct DetailForce {
  FloatsIn fixed, warped;
  FloatsIn gains, detail_weight;  ///< Of each cell.
  float residual_damping;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const Int3 cell{pair.x, pair.y >> 1, pair.z >> 1};
    const float gain = gains(cell, 0), offset = gains(cell, 1), weight = gains(cell, 2), freedom = detail_weight(cell);
    float values[2][4];
    VM_UNROLL
    for (int member = 0; member < 2; ++member) {
      const Int3 at{2 * pair.x + member, pair.y, pair.z};
      const auto sum = [&](Int3 place) { return fixed.near(pair, place) + gain * warped.near(pair, place); };
      const auto slope = [&](Int3 step) { return sum(at + step) - sum(at - step); };
      const Float3 gradient = Float3{slope({1, 0, 0}), slope({0, 1, 0}), slope({0, 0, 1})} * 0.25F;
      const float residual = fixed.near(pair, at) - gain * warped.near(pair, at) - offset;
      const float curvature = (dot(gradient, gradient) + residual_damping * squared(residual)) * weight;
      const Float3 force = gradient * (residual * weight * freedom);
      VM_UNROLL
      for (int channel = 0; channel < 4; ++channel)
        values[member][channel] = !is_known(curvature) ? 0 : channel < 3 ? force[channel] : curvature;
    }
    VM_UNROLL
    for (int channel = 0; channel < 4; ++channel)
      FinePair::store(out, pair, channel, values[0][channel], values[1][channel]);
  }
};

/// The dilation of the detail and the refined field together. It runs over pairs.
struct AddDilations {
  FloatsIn detail;
  FloatsIn refined;  ///< The dilation of each cell.
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const float of_cell = refined({pair.x, pair.y >> 1, pair.z >> 1});
    const Int3 at = pair * Int3{2, 1, 1};
    FinePair::store(out, pair, 0, of_cell + dilation_at(detail, pair, at),
                    of_cell + dilation_at(detail, pair, at + Int3{1, 0, 0}));
  }
};

/// Follows the smoothed forces, evens out changes of volume, and lets what has built up diffuse.
struct StepDetail {
  FloatsIn detail, forces, dilation;
  float pressure, rate, damping, longest, diffusion;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  VM_INLINE void prefetch(Int3 at) const {
    detail.prefetch(at + Int3{0, 0, 1}, 3), forces.prefetch(at, 4), out.prefetch(at, 3);
  }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(detail, at);
    Float3 pull;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) pull += around.steps[face];
    const Float3 step = forces.vector(at) * (rate / (forces(at, 3) + damping));
    out.set_vector(at, detail.vector(at) + central_differences(dilation, at) * (pressure / 2) + pull * (diffusion / 6) +
                           step * (longest / greater(length(step), longest)));
  }
};

VM_STAGE(WeighDetail);
VM_STAGE(MeasureCorrespondence);
VM_STAGE(SpareUnmatched);
VM_STAGE(SpareGuided);
VM_STAGE(DetailForce);
VM_STAGE(AddDilations);
VM_STAGE(StepDetail);

}  // namespace volmatch
