// Small steps at every voxel that raise the local correlation. Displacements count voxels, in the midway frame.
#pragma once

#include "core/compute/central_differences.h"
#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/neighbourhood.h"

namespace volmatch {

/// From 0 to 1, as the roughness nearby and that of the whole field together pass `half_open`.
struct WeighDetail {
  FloatsIn roughness;
  float overall, half_open;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float excess = squared(squared((roughness(at) + overall) / half_open));
    out(at) = excess / (1 + excess);
  }
};

/// Takes the detail's weight away where the field already squeezes either image so far that more would fold it.
struct SpareSqueezed {
  FloatsIn field, detail_weight;
  float least_determinant;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    out(at) = detail_weight(at) *
              clamped(Neighbourhood(field, at).least_midway_determinant() / least_determinant - 1, 0.0F, 1.0F);
  }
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

/// Follows the smoothed forces, and lets what has built up diffuse. Where that grows steep, it only diffuses, and so
/// does not fold.
struct StepDetail {
  FloatsIn detail, forces, dilation;
  float pressure, rate, damping, longest, diffusion, steepest;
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
    const float freedom = 1 / (1 + squared(around.squared_gradient() / squared(steepest)));
    const Float3 step = forces.vector(at) * (rate / (forces(at, 3) + damping));
    out.set_vector(at, detail.vector(at) + central_differences(dilation, at) * (pressure / 2) +
                           pull * mix(1.0F / 7, diffusion / 6, freedom) +
                           step * (freedom * longest / greater(length(step), longest)));
  }
};

VM_STAGE(WeighDetail);
VM_STAGE(SpareSqueezed);
VM_STAGE(SpareGuided);
VM_STAGE(DetailForce);
VM_STAGE(StepDetail);

}  // namespace volmatch
