// Turns the ramps of a field into jumps. Displacements count nodes.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/precision/wide_gains.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/moving_image.h"

namespace volmatch {

/// The sum of the outer products of the components' gradients. Its greatest axis points across a ramp.
struct MeasureSteepness {
  FloatsIn field;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const auto slope = [&](Int3 step) {
      return (field.vector_near(at, at + step) - field.vector_near(at, at - step)) * 0.5F;
    };
    const Float3 x = slope({1, 0, 0}), y = slope({0, 1, 0}), z = slope({0, 0, 1});
    out.set_vector(at, {dot(x, x), dot(y, y), dot(z, z)});
    out.set_vector(at, {dot(y, z), dot(z, x), dot(x, y)}, 3);
  }
};

/// What the field on either side of a ramp would be at each node, if it went on evenly from `distance` nodes away. Both
/// are 0 where they differ by less than `least_jump`.
struct ExtendSides {
  FloatsIn field, steepness;
  int distance;
  float least_jump;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> tensor{steepness.vector(at), steepness.vector(at, 3)};
    Float3 sides[2];
    if (tensor.trace() * squared(4.0F * float(distance)) > squared(least_jump)) {
      const Float3 diagonal = tensor.diagonal;
      Float3 normal = Float3::unit(diagonal.x == greatest(diagonal) ? 0 : diagonal.y == greatest(diagonal) ? 1 : 2);
      for (int round = 0; round < 3; ++round) normal = tensor * normal / length(tensor * normal);
      for (int side = 0; side < 2; ++side) {
        const Float3 way = normal * float((2 * side - 1) * distance);
        // Rounded, also below zero.
        const Int3 from = lesser(greater(at + (way + 64.5F).as<int>() - 64, Int3{}), field.size - 1);
        sides[side] = field.vector(from);
        VM_UNROLL
        for (int axis = 0; axis < 3; ++axis)
          sides[side] += gentler_slope(from, Int3::unit(axis)) * float(at[axis] - from[axis]);
      }
    }
    const bool is_jump = length(sides[1] - sides[0]) > least_jump;
    out.set_vector(at, is_jump ? sides[0] : Float3{}, 0);
    out.set_vector(at, is_jump ? sides[1] : Float3{}, 3);
  }

  VM_INLINE Float3 gentler_slope(Int3 at, Int3 step) const {
    const Float3 ahead = field.vector_near(at, at + step) - field.vector(at),
                 behind = field.vector(at) - field.vector_near(at, at - step);
    return dot(ahead, ahead) < dot(behind, behind) ? ahead : behind;
  }
};

/// Writes a vector toward the side that each cell's voxels prefer, as long as half the difference in cost, and what the
/// field's own cost is above the mean of the sides'. Unlike labels, these can be smoothed.
struct VoteForSides {
  FloatsIn fixed;
  MovingImage<false> moving;
  Int3 first;  ///< The tile's first node.
  WideGains gains;
  float noise_variance;
  FloatsIn field, sides;
  FloatsOut out;

  VM_INLINE void operator()(Int3 cell) const {
    const Float3 low = sides.vector(cell, 0), high = sides.vector(cell, 3);
    Float3 costs;
    if (!(low == high)) {
      const Float3 fit = gains(cell);
      for (int member = 0; member < 8; ++member) {
        const Int3 at = cell_member(cell, member);
        const auto cost = [&](Float3 shift) {
          const float square =
              squared(fixed.nearest(at) - fit.x * moving((first * 2 + at).as<float>() + shift * 2) - fit.y);
          return square / (square + noise_variance) / 8;
        };
        const Float3 own{cost(low), cost(high), cost(field.vector(cell))};
        if (is_known(own.x + own.y + own.z)) costs += own;
      }
    }
    out.set_vector(cell, (high - low) * ((costs.x - costs.y) / (2 * length(high - low) + 1e-9F)));
    out(cell, 3) = costs.z - (costs.x + costs.y) / 2;
  }
};

/// Takes the side with the votes, or else the nearer one, unless it costs `margin` more than the field.
struct TakeSide {
  FloatsIn field, sides, votes, smoothed_votes;
  float own_share, margin;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const Float3 low = sides.vector(at, 0), high = sides.vector(at, 3), own = field.vector(at);
    const float jump = length(high - low) + 1e-9F;
    const float toward_high = dot(mix(smoothed_votes.vector(at), votes.vector(at), own_share), high - low) / jump;
    const float nearer_high = dot(own - (low + high) * 0.5F, high - low) / squared(jump);
    const bool is_high = toward_high + margin * nearer_high > 0;
    const float gain = mix(smoothed_votes(at, 3), votes(at, 3), own_share) + (is_high ? toward_high : -toward_high);
    const bool jumps = !(low == high) && gain > -margin;
    out.set_vector(at, jumps ? (is_high ? high : low) : own);
  }
};

VM_STAGE(MeasureSteepness);
VM_STAGE(ExtendSides);
VM_STAGE(VoteForSides);
VM_STAGE(TakeSide);

}  // namespace volmatch
