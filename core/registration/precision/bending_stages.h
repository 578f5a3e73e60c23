// The conjugate-gradient solve for a field that bends little. All images lie on one grid, unless they are called
// coarse.
#pragma once

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/registration/precision/inner_knots.h"
#include "core/registration/terms/evidence.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

/// The weights of the penalty's terms at each node. A term counts only if all the edges that it spans hold.
struct WeighTerms {
  /// Three channels each: the second differences along an axis, those across the two other axes, and the edges.
  static constexpr int kAlong = 0, kAcross = 3, kEdge = 6, kChannels = 9;
  FloatsIn edges;  ///< Three channels: 1 if the edge to the next node along that axis holds, and else 0.
  FloatsIn shares;
  Penalty penalty;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const auto edge = [&](Int3 from, int axis) { return edges.near(at, at + from, axis); };
    const auto share = [&](Int3 offset) { return shares.near(at, at + offset); };
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int first = (axis + 1) % 3, second = (axis + 2) % 3;
      const Int3 step = Int3::unit(axis), a = Int3::unit(first), b = Int3::unit(second);
      out(at, kAlong + axis) = penalty.bending * share({}) * edge({}, axis) * edge(-step, axis) * float(at[axis] > 0);
      out(at, kAcross + axis) = 2 * penalty.bending *
                                lesser(lesser(share({}), share(a)), lesser(share(b), share(a + b))) *
                                (edge({}, first) * edge(b, first)) * (edge({}, second) * edge(a, second));
      out(at, kEdge + axis) = penalty.stretching * lesser(share({}), share(step)) * edge({}, axis);
    }
  }
};

/// The energy's gradient but for the forces: the curvature times `change`, plus the penalty's gradient at `field`.
struct ApplyEnergy {
  FloatsIn equations, weights, change, field;
  FloatsOut out;

  static constexpr int reach() { return 2; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const int channel = take_channel(at, out.size);
    // Past a face, values repeat. The terms there then vanish, or have the face's weight of 0.
    const auto value = [&](Int3 offset) { return field.near(at, at + offset, channel); };
    const auto weight = [&](Int3 offset, int term) { return weights.near(at, at + offset, term); };
    const float own = value({});
    float sum = 0;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step = Int3::unit(axis), a = Int3::unit((axis + 1) % 3), b = Int3::unit((axis + 2) % 3);
      const float ahead = value(step) - own, behind = own - value(-step);
      const float far_ahead = value(step * 2) - value(step), far_behind = value(-step) - value(step * -2);
      sum += weight(step, WeighTerms::kAlong + axis) * (far_ahead - ahead) -
             2 * weight({}, WeighTerms::kAlong + axis) * (ahead - behind) +
             weight(-step, WeighTerms::kAlong + axis) * (behind - far_behind);
      sum += weight(-step, WeighTerms::kEdge + axis) * behind - weight({}, WeighTerms::kEdge + axis) * ahead;
      VM_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const Int3 first = a * (corner % 2 * 2 - 1), second = b * (corner / 2 * 2 - 1);
        sum += weight(lesser(first + second, Int3{}), WeighTerms::kAcross + axis) *
               ((value(first + second) - value(first)) - (value(second) - own));
      }
      // The mixed channels are named after the axis that they lack.
      sum += equations(at, axis == channel ? axis : 6 - axis - channel) * change(at, axis);
    }
    out(at, channel) = sum;
  }
};

/// The forces less `applied`.
struct SubtractFromForces {
  FloatsIn equations, applied;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out.set_vector(at, equations.vector(at, 6) - applied.vector(at)); }
};

/// The curvature, and what bending and stretching add to the diagonal.
struct GatherDiagonal {
  static constexpr int kChannels = 8;
  FloatsIn equations, weights;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const auto weight = [&](Int3 offset, int term) { return weights.near(at, at + offset, term); };
    float bending = 0, stretching = 0;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step = Int3::unit(axis), a = Int3::unit((axis + 1) % 3), b = Int3::unit((axis + 2) % 3);
      const int along = WeighTerms::kAlong + axis, across = WeighTerms::kAcross + axis;
      bending += weight(-step, along) + 4 * weight({}, along) + weight(step, along) +
                 (weight({}, across) + weight(-a, across) + weight(-b, across) + weight(-a - b, across));
      stretching += weight({}, WeighTerms::kEdge + axis) + weight(-step, WeighTerms::kEdge + axis);
    }
    out.set_vector(at, equations.vector(at, 0), 0);
    out.set_vector(at, equations.vector(at, 3), 3);
    out(at, 6) = bending;
    out(at, 7) = stretching;
  }
};

/// Inverts each node's block of GatherDiagonal, with the penalty as it weighs on this level.
struct InvertDiagonal {
  FloatsIn diagonal;
  Penalty scales;
  float least_ridge;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float ridge = scales.bending * diagonal(at, 6) + scales.stretching * diagonal(at, 7) + least_ridge;
    const Symmetric<float> inverse =
        Symmetric<float>{diagonal.vector(at, 0), diagonal.vector(at, 3)}.inverse_with(ridge);
    out.set_vector(at, inverse.diagonal, 0);
    out.set_vector(at, inverse.mixed, 3);
  }
};

/// One level's answer to a residual, plus that of the next coarser level. It runs over pairs.
struct AddLevelAnswer {
  FloatsIn inverse, residual, coarse;
  FloatsOut out;

  static constexpr bool kTakesShortRows = true;
  static constexpr int reach() { return 0; }
  int scalar_tail() const { return out.size.x % 2; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const FineVectors low(coarse, pair);
    const auto answer = [&](Int3 at) {
      const auto three = [&](FloatsIn image, int first) {
        return Float3{image.near(pair, at, first), image.near(pair, at, first + 1), image.near(pair, at, first + 2)};
      };
      return Symmetric<float>{three(inverse, 0), three(inverse, 3)} * three(residual, 0);
    };
    const Int3 at = pair * Int3{2, 1, 1};
    const Float3 even = low.even + answer(at), odd = low.odd + answer(at + Int3{1, 0, 0});
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) FinePair::store(out, pair, axis, even[axis], odd[axis]);
  }
};

/// The products of `shared` with two other vectors.
struct MultiplyVectors {
  FloatsIn shared, first, second;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at, 0) = dot(shared.vector(at), first.vector(at));
    out(at, 1) = dot(shared.vector(at), second.vector(at));
  }
};

/// Adds `direction`, times `sign` and the ratio of the second of `sums` to the first.
struct AddMultiple {
  FloatsIn values, direction, sums;
  float sign;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float factor = sign * sums({}, 1) / (sums({}, 0) + 1e-30F);
    out.set_vector(at, values.vector(at) + direction.vector(at) * factor);
  }
};

/// The sum of the squared second differences along each axis, where their edges hold.
struct MeasureBending {
  FloatsIn field, edges;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    float sum = 0;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step = Int3::unit(axis);
      const Float3 bend = field.vector_near(at, at + step) + field.vector_near(at, at - step) - field.vector(at) * 2.0F;
      sum += dot(bend, bend) * edges(at, axis) * edges.near(at, at - step, axis) * float(at[axis] > 0);
    }
    out(at) = sum;
  }
};

/// The share of the penalty that is left. It falls where the forces that the fit leaves are stronger than noise makes
/// them, and comes back where the field has turned out not to bend.
struct YieldToForces {
  FloatsIn shares, bending;
  FloatsIn forces;  ///< Smoothed MeasureForces.
  float power;
  float faint_curvature, most_force, least_bending, least_share;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float held = greater(shares(at), least_bending / greater(bending(at), least_bending));
    const float excess = greater(forces(at, 1) / (forces(at, 0) + faint_curvature) / most_force - 1, 0.0F);
    out(at) = greater(held / (1 + power * excess * (1 + excess)), least_share);
  }
};

/// The share of the penalty at each node: what has not yielded, in proportion to the texture around it. So faint and
/// strong texture get the same resolution.
struct FollowTexture {
  FloatsIn held, curvatures;
  float usual, least_share, most_share;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at) = held(at) * clamped(curvatures(at) / usual, least_share, most_share);
  }
};

/// How much the images say about an inner knot, and that times the fourth power of its move. Then 1 if its share of the
/// penalty is below `low_share`.
struct WeighMove {
  FloatsIn equations, before, after, shares;
  float low_share;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float weight = std::sqrt(NormalEquations::load(equations, at).curvature.trace());
    const Float3 move = after.vector(at) - before.vector(at);
    const Float3 own{weight, squared(dot(move, move)) * weight, float(shares(at) < low_share)};
    out.set_vector(at, own * float(is_inner_knot(at, out.size)));
  }
};

/// The curvature's trace, and the squared force that is left once the field has gone from `before` to `after`.
struct MeasureForces {
  FloatsIn equations, before, after;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const NormalEquations own = NormalEquations::load(equations, at);
    out(at, 0) = own.curvature.trace();
    const Float3 left = own.force_after(after.vector(at) - before.vector(at));
    out(at, 1) = dot(left, left);
  }
};

/// Adds to the curvature, in place.
struct DampNearJumps {
  FloatsIn jumps;
  float damping;
  FloatsOut equations;

  VM_INLINE void operator()(Int3 at) const { equations.set_vector(at, equations.vector(at) + jumps(at) * damping); }
};

/// Goes from `smooth` to `fine` as the share of the penalty falls from `full_share` to half of it.
struct TakeWhereYielded {
  FloatsIn smooth, fine, shares;
  float full_share;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const Float3 change = fine.vector(at) - smooth.vector(at);
    // The linearisation holds no further than a voxel.
    const float taken = clamped(2 - 2 * shares(at) / full_share, 0.0F, 1.0F) * 0.5F / greater(length(change), 0.5F);
    out.set_vector(at, smooth.vector(at) + change * taken);
  }
};

/// Makes the equations about `after` in place of `before`, in place.
struct ShiftEquations {
  FloatsIn before, after;
  FloatsOut equations;

  VM_INLINE void operator()(Int3 at) const {
    const NormalEquations own = NormalEquations::load({equations.data, equations.size}, at);
    equations.set_vector(at, own.force_after(after.vector(at) - before.vector(at)), 6);
  }
};

/// Equations that ask for `field` as firmly as `equations` measure it, and for none of it along a direction without
/// texture.
struct AskForField {
  FloatsIn equations, field;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> curvature = NormalEquations::load(equations, at).curvature;
    NormalEquations{{curvature.diagonal + 0.003F * curvature.trace(), curvature.mixed}, curvature * field.vector(at)}
        .store(out, at);
  }
};

VM_STAGE(AskForField);
VM_STAGE(WeighTerms);
VM_STAGE(ApplyEnergy);
VM_STAGE(SubtractFromForces);
VM_STAGE(GatherDiagonal);
VM_STAGE(InvertDiagonal);
VM_STAGE(AddLevelAnswer);
VM_STAGE(MultiplyVectors);
VM_STAGE(AddMultiple);
VM_STAGE(MeasureBending);
VM_STAGE(YieldToForces);
VM_STAGE(WeighMove);
VM_STAGE(FollowTexture);
VM_STAGE(MeasureForces);
VM_STAGE(DampNearJumps);
VM_STAGE(TakeWhereYielded);
VM_STAGE(ShiftEquations);

}  // namespace volmatch
