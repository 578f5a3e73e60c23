// Turns the ramps of a field into jumps. Displacements count nodes.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/precision/gentler_slope.h"
#include "core/registration/precision/inner_knots.h"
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
      Float3 normal = Float3::unit(greatest_axis(tensor.diagonal));
      for (int round = 0; round < 3; ++round) normal = tensor * normal / length(tensor * normal);
      for (int side = 0; side < 2; ++side) {
        const Float3 way = normal * float((2 * side - 1) * distance);
        // Rounded, also below zero.
        const Int3 from = lesser(greater(at + (way + 64.5F).as<int>() - 64, Int3{}), field.size - 1);
        sides[side] = field.vector(from);
        VM_UNROLL
        for (int axis = 0; axis < 3; ++axis)
          sides[side] += gentler_slope(field, from, Int3::unit(axis)) * float(at[axis] - from[axis]);
      }
    }
    const bool is_jump = length(sides[1] - sides[0]) > least_jump;
    out.set_vector(at, is_jump ? sides[0] : Float3{}, 0);
    out.set_vector(at, is_jump ? sides[1] : Float3{}, 3);
  }
};

/// Writes a vector toward the side that each cell's voxels prefer, as long as half the difference in cost, then what
/// the field's own cost is above the mean of the sides', and that cost. Unlike labels, these can be smoothed.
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
    out(cell, 4) = costs.z;
  }
};

/// The side with the votes, or else the nearer one. Where the field lies well between the sides, also what taking
/// that side gains, less `proof` times what the field leaves unexplained.
struct ChooseSide {
  FloatsIn field, sides, votes, smoothed_votes;
  float own_share, proof;
  FloatsOut gains, out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    // Decides where the voxels have no preference, as in a pore.
    constexpr float kInertia = 0.087F;
    const Float3 low = sides.vector(at, 0), high = sides.vector(at, 3), own = field.vector(at);
    const float jump = length(high - low) + 1e-9F;
    const float toward_high = dot(mix(smoothed_votes.vector(at), votes.vector(at), own_share), high - low) / jump;
    const bool is_high = toward_high + kInertia * dot(own - (low + high) * 0.5F, high - low) / squared(jump) > 0;
    const Float3 side = low == high ? own : is_high ? high : low;
    const float gain = votes(at, 3) + dot(votes.vector(at), high - low) / (is_high ? jump : -jump);
    gains(at) = length(side - own) > 0.2F * jump ? gain - proof * votes(at, 4) : 0;
    out.set_vector(at, side);
  }
};

/// Marks the knots, in place, around which the smoothed gains of ChooseSide are positive. Writes 1 for the inner knots
/// that are marked.
struct MarkJumps {
  FloatsIn gains;
  float least_gain;
  FloatsOut jumps, out;

  VM_INLINE void operator()(Int3 at) const {
    jumps(at) = gains(at) > least_gain ? 1 : jumps(at);
    out(at) = jumps(at) * float(is_inner_knot(at, out.size));
  }
};

struct TakeSide {
  FloatsIn field, chosen, jumps;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    out.set_vector(at, jumps(at / 2) > 0 ? chosen.vector(at) : field.vector(at));
  }
};

VM_STAGE(ChooseSide);
VM_STAGE(MarkJumps);
VM_STAGE(MeasureSteepness);
VM_STAGE(ExtendSides);
VM_STAGE(VoteForSides);
VM_STAGE(TakeSide);

}  // namespace volmatch
