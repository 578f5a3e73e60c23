// Fits affine maps in ever smaller windows. A node's children are the 4×4×4 nodes around it on the next finer level.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/precision/local_model.h"

namespace volmatch {

/// Calls `visit(child, place)` for those that the finer level, of `size`, has.
template <class Visit>
VM_INLINE void for_children(Int3 parent, Int3 size, const Visit& visit) {
  const Int3 first = greater(parent * 2 - 1, Int3{}), end = lesser(parent * 2 + 3, size);
  for (int z = first.z; z < end.z; ++z) {
    for (int y = first.y; y < end.y; ++y) {
      for (int x = first.x; x < end.x; ++x) visit(Int3{x, y, z}, place_in(parent, {x, y, z}));
    }
  }
}

/// From NormalEquations to Moments, one channel at a time.
struct GatherEquations {
  FloatsIn equations;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const int quantity = take_channel(at, out.size);
    Moments sums;
    VM_UNROLL
    for (int row = 0; row < 16; ++row) {
      const float y = float(row % 4) * 0.5F - 0.75F, z = float(row >> 2) * 0.5F - 0.75F;
      Float3 powers;
      VM_UNROLL
      for (int column = 0; column < 4; ++column) {
        const Int3 child = at * 2 + Int3{column, row % 4, row / 4} - 1;
        const float x = float(column) * 0.5F - 0.75F;
        powers += Float3{1, x, x * x} * window_weight({x, y, z}) *
                  (equations.near(at, child, quantity) * float(equations.contains(child)));
      }
      sums.plain += powers.x;
      sums.first += Float3{powers.y, powers.x * y, powers.x * z};
      sums.second = sums.second + Symmetric<float>{{powers.z, powers.x * (y * y), powers.x * (z * z)},
                                                   {powers.x * (y * z), powers.y * z, powers.y * y}};
    }
    sums.store(out, at, quantity);
  }
};

struct GatherMoments {
  FloatsIn children;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const int quantity = take_channel(at, out.size);
    Moments sums;
    for_children(at, children.size, [&](Int3 child, Float3 place) {
      sums.add(Moments::load(children, child, quantity), place, window_weight(place));
    });
    sums.store(out, at, quantity);
  }
};

/// What is gathered: NormalEquations about the displacement itself, then the part of their force that comes from the
/// field, and then 1 and the field.
struct ListQuantities {
  static constexpr int kFieldForce = 9, kOne = 12, kField = 13, kChannels = 16;
  FloatsIn equations, field;
  Int3 padding;  ///< Nodes before their first, which count for nothing.
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const Int3 node = lesser(greater(at - padding, Int3{}), field.size - 1);
    const auto one = float(field.contains(at - padding));
    const NormalEquations own = NormalEquations::load(equations, node) * one;
    const Float3 pull = own.curvature * field.vector(node);
    NormalEquations{own.curvature, own.force + pull}.store(out, at);
    out.set_vector(at, pull, kFieldForce);
    out(at, kOne) = one;
    out.set_vector(at, field.vector(node) * one, kField);
  }
};

/// A fit that is weighted by the images' texture turns the field's curvature into an error that differs from window to
/// window. This takes that out of the forces, in place, by how it differs from an even fit of the field as it is. A
/// difference above `most` comes from a jump, and stays.
struct EvenOut {
  float most;
  FloatsOut moments;

  VM_INLINE void operator()(Int3 at) const {
    const FloatsIn sums{moments.data, moments.size};
    const Moments window = Moments::load(sums, at, ListQuantities::kOne);
    if (window.plain == 0) return;
    const Float3 centre = window.first / window.plain,
                 variance = window.second.diagonal / window.plain - centre * centre;
    Float3 terms[4], changes[4];
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Moments own = Moments::load(sums, at, ListQuantities::kField + axis);
      const float mean = own.plain / window.plain;
      const Float3 slopes = (own.first / window.plain - centre * mean) / greater(variance, Float3::all(1e-3F));
      terms[0][axis] = mean - dot(slopes, centre);
      terms[1][axis] = slopes.x, terms[2][axis] = slopes.y, terms[3][axis] = slopes.z;
    }
    VM_UNROLL
    for (int term = 0; term < 4; ++term)
      changes[term] =
          remaining_force(sums, at, {terms[0], {terms[1], terms[2], terms[3]}}, term, ListQuantities::kFieldForce);
    const float size =
        dot(changes[0], changes[0]) +
        (dot(changes[1], changes[1]) + dot(changes[2], changes[2]) + dot(changes[3], changes[3])) / kWindowVariance;
    const float allowed = squared(most * curvature_moment(sums, at, 0, 0).trace()),
                share = allowed / (allowed + size + 1e-12F);
    VM_UNROLL
    for (int term = 0; term < 4; ++term) {
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        moments(at, (kForce + axis) * Moments::kChannels + term) -= squared(share) * changes[term][axis];
    }
  }
};

/// Near 1 where a model explains its children, and near 0 where it lies across a jump.
struct RatePurity {
  FloatsIn models, child_moments;
  float ridge, noise, tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const LocalModel model = LocalModel::load(models, at);
    float misfit = 0, allowed = 0;
    for_children(at, child_moments.size, [&](Int3 child, Float3 place) {
      const Symmetric<float> curvature = curvature_moment(child_moments, child, 0, 0);
      const Float3 force = remaining_force(child_moments, child, model.for_child(place), 0);
      misfit += window_weight(place) * dot(force, curvature.inverse_with(ridge) * force);
      allowed += window_weight(place) * (noise + squared(tolerance) * curvature.trace());
    });
    out(at) = 1 / (1 + squared(lesser(misfit / allowed, 1e4F)));
  }
};

/// The same on level 2, whose children are single nodes.
struct RateFinePurity {
  FloatsIn models, equations;
  float ridge, noise, tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const LocalModel model = LocalModel::load(models, at);
    float misfit = 0, allowed = 0;
    for_children(at, equations.size, [&](Int3 child, Float3 place) {
      const NormalEquations own = NormalEquations::load(equations, child);
      const Float3 force = own.force - own.curvature * model.for_child(place).value;
      misfit += window_weight(place) * dot(force, force) / (own.curvature.trace() + ridge);
      allowed += window_weight(place) * (noise + squared(tolerance) * own.curvature.trace());
    });
    out(at) = 1 / (1 + squared(lesser(misfit / allowed, 1e4F)));
  }
};

/// The mean of the parents' models at a node. With the weights of the windows it cancels the bias that curvature
/// gives each model. Beside a jump it comes from the pure parents that `agreement` accepts, as in weighted
/// essentially non-oscillatory interpolation (Liu, Osher and Chan, 1994).
template <class Agreement>
VM_INLINE LocalModel inherit(FloatsIn parents, FloatsIn purity, float faint, Int3 at, const Agreement& agreement) {
  LocalModel sum;
  float total = 0;
  for (int ring = 0; ring < 2 && total < 0.5F; ++ring) {
    sum = {}, total = 0;
    const Int3 first = greater((at + 1) / 2 - 1 - ring, Int3{}), end = lesser((at + 1) / 2 + 1 + ring, parents.size);
    for (int z = first.z; z < end.z; ++z) {
      for (int y = first.y; y < end.y; ++y) {
        for (int x = first.x; x < end.x; ++x) {
          const Float3 place = place_in({x, y, z}, at);
          const LocalModel model = LocalModel::load(parents, {x, y, z}).for_child(place);
          const float weight = window_weight(place, faint) * purity({x, y, z}) * agreement(model);
          sum.add(model, weight);
          total += weight;
        }
      }
    }
  }
  LocalModel mean;
  mean.add(sum, 1 / total);
  return mean;
}

struct InheritModels {
  FloatsIn parents, purity, moments;
  float faint, ridge, noise, tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> curvature = curvature_moment(moments, at, 0, 0), inverse = curvature.inverse_with(ridge);
    const float allowed = noise + squared(tolerance) * curvature.trace();
    inherit(parents, purity, faint, at, [&](const LocalModel& model) {
      const Float3 force = remaining_force(moments, at, model, 0);
      return 1 / (1 + squared(lesser(dot(force, inverse * force) / allowed, 1e4F)));
    }).store(out, at);
  }
};

/// The field on level 1, and its variance. Each node stays on the side of a jump where `guide` has it, and keeps the
/// share `memory` of that.
struct InheritField {
  FloatsIn parents, purity, guide;
  Int3 padding;
  float faint, tolerance, memory;
  FloatsOut variance, out;

  VM_INLINE void operator()(Int3 at) const {
    const auto agreement = [&](const LocalModel& model) {
      const Float3 apart = (model.value - guide.vector(at)) / tolerance;
      return 1 / (1 + squared(squared(lesser(dot(apart, apart), 1e2F))));
    };
    const LocalModel mean = inherit(parents, purity, faint, at + padding, agreement);
    out.set_vector(at, mean.value + (guide.vector(at) - mean.value) * (memory * agreement(mean)));
    variance(at) = mean.variance;
  }
};

/// The change to each inherited model that its own window asks for. Also writes by how much that lowers the cost, and
/// the degrees of freedom that it takes.
struct SolveModels {
  FloatsIn moments, inherited;
  float least_ridge;
  FloatsIn ridges;  ///< To add to that. May be null.
  FloatsOut gains, out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    constexpr int kUnknowns = 12;
    const auto cell = [](int row, int column) {
      return row < column ? column * (column + 1) / 2 + row : row * (row + 1) / 2 + column;
    };
    const LocalModel model = LocalModel::load(inherited, at);
    // With a floor that keeps rounding from making it indefinite.
    const float floor = least_ridge + 1e-5F * curvature_moment(moments, at, 0, 0).trace(), scale = 1 / floor;
    const auto ridge = [&](int row, int column) {
      return float(row == column) + (ridges.data != nullptr ? scale * ridges(at, curvature_channel(row, column)) : 0);
    };
    float matrix[kUnknowns * (kUnknowns + 1) / 2], force[kUnknowns];
    VM_UNROLL
    for (int term = 0; term < 4; ++term) {
      const Float3 own = remaining_force(moments, at, model, term);
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis) force[3 * term + axis] = own[axis];
    }
    VM_UNROLL
    for (int row = 0; row < kUnknowns; ++row) {
      VM_UNROLL
      for (int column = 0; column <= row; ++column)
        matrix[cell(row, column)] = scale * moments(at, curvature_channel(row % 3, column % 3) * Moments::kChannels +
                                                            product_channel(row / 3, column / 3));
      VM_UNROLL
      for (int column = row / 3 * 3; column <= row; ++column)
        matrix[cell(row, column)] += ridge(row % 3, column % 3) * (row < 3 ? 1 : kWindowVariance);
    }
    // Goodnight's sweep leaves minus the inverse.
    VM_UNROLL
    for (int pivot = 0; pivot < kUnknowns; ++pivot) {
      const float inverse = 1 / matrix[cell(pivot, pivot)];
      VM_UNROLL
      for (int row = 0; row < kUnknowns; ++row) {
        const float factor = matrix[cell(row, pivot)] * inverse;
        VM_UNROLL
        for (int column = 0; column <= row; ++column) {
          if (row != pivot && column != pivot) matrix[cell(row, column)] -= factor * matrix[cell(column, pivot)];
        }
      }
      VM_UNROLL
      for (int row = 0; row < kUnknowns; ++row)
        matrix[cell(row, pivot)] = row == pivot ? -inverse : matrix[cell(row, pivot)] * inverse;
    }
    float gain = 0, unknown[2] = {};
    VM_UNROLL
    for (int row = 0; row < kUnknowns; ++row) {
      float change = 0;
      VM_UNROLL
      for (int column = 0; column < kUnknowns; ++column) change -= matrix[cell(row, column)] * force[column];
      out(at, row) = change * scale;
      gain += change * scale * force[row];
      unknown[int(row >= 3)] -= matrix[cell(row, row)];
    }
    out(at, 12) = unknown[0] * scale;
    out(at, 13) = unknown[1] * scale / 3;
    gains(at, 0) = gain;
    gains(at, 1) = greater(kUnknowns - unknown[0] - kWindowVariance * unknown[1], 0.0F);
  }
};

/// What is averaged over neighbours: the gain in multiples of the noise, capped so that one feature opens no gate far
/// from itself, the degrees of freedom, and the outer product of the change.
struct GatherEvidence {
  static constexpr int kChannels = 8;
  FloatsIn gains, changes;
  float noise, most;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at, 0) = lesser(gains(at, 0) / noise, most * gains(at, 1));
    out(at, 1) = gains(at, 1);
    const LocalModel change = LocalModel::load(changes, at);
    const auto outer = [&](int term) { return Symmetric<float>::outer(change.term(term)); };
    const Symmetric<float> spread = outer(0) + (outer(1) + outer(2) + outer(3)) * kWindowVariance;
    out.set_vector(at, spread.diagonal, 2);
    out.set_vector(at, spread.mixed, 5);
  }
};

/// Writes Wiener's ridge for changes of the size and the direction that are seen nearby. Then the share of the change
/// to take, which is 0 unless it stands out from the noise: at the node, near it, or in a wide window. Less is asked
/// of the first two where the level above found much.
struct WeighEvidence {
  static constexpr int kChannels = 7;
  FloatsIn own, near, wide, parent;
  Float3 limits;
  float noise, ridge_share, wide_share, parent_scale, ridge_help, spread_penalty, isotropy;
  FloatsOut strength, out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const auto ratio = [&](FloatsIn evidence) { return evidence(at, 0) / (evidence(at, 1) + 1); };
    const auto spread = [&](FloatsIn evidence) {
      return Symmetric<float>{evidence.vector(at, 2), evidence.vector(at, 5)} * (3 / (evidence(at, 1) + 1));
    };
    const Float3 ratios{ratio(own) / noise, ratio(near), ratio(wide)};
    const float doubt = 1 - parent(at);
    const float excess = greater(greatest(ratios / ((limits - 1) * Float3{doubt, doubt, 1} + 1)), 1.0F);
    Symmetric<float> seen = spread(near) * (1 - wide_share) + spread(wide) * wide_share;
    const float size = seen.trace() + 1e-12F;
    seen = seen * (1 / size);
    const Symmetric<float> ridge = seen.inverse_with(isotropy) * (ridge_share / (1 + ridge_help * parent(at)) * noise /
                                                                  (size * (1 - 1 / greater(greatest(ratios), 1.1F))));
    out.set_vector(at, ridge.diagonal, 0);
    out.set_vector(at, ridge.mixed, 3);
    strength(at) =
        clamped((ratios.x - 1) / (parent_scale * (1 + spread_penalty * greater(ratios.z - 1, 0.0F))), 0.0F, 1.0F);
    out(at, 6) = 1 - 1 / squared(squared(excess));
  }
};

/// Takes the share of each change. As far as the window's own voxels then decide, the inherited error is gone. Nor is
/// it ever above that of `plain`, the change under little ridge, which would have shown it.
struct AcceptChanges {
  FloatsIn inherited, changes, gains, plain, weighed;
  float noise, bound_noise;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    LocalModel model = LocalModel::load(inherited, at);
    const LocalModel change = LocalModel::load(changes, at), bound = LocalModel::load(plain, at);
    const float share = weighed(at, 6), kept = squared(1 - share * gains(at, 1) / 12);
    model.value += change.value * share;
    model.slopes = model.slopes + change.slopes * share;
    model.variance = lesser(kept * model.variance + share * noise * change.variance, bound_noise * bound.variance);
    model.slope_variance =
        lesser(kept * model.slope_variance + share * noise * change.slope_variance, bound_noise * bound.slope_variance);
    model.store(out, at);
  }
};

VM_STAGE(GatherEquations);
VM_STAGE(GatherMoments);
VM_STAGE(ListQuantities);
VM_STAGE(EvenOut);
VM_STAGE(RatePurity);
VM_STAGE(RateFinePurity);
VM_STAGE(InheritModels);
VM_STAGE(InheritField);
VM_STAGE(SolveModels);
VM_STAGE(GatherEvidence);
VM_STAGE(WeighEvidence);
VM_STAGE(AcceptChanges);

}  // namespace volmatch
