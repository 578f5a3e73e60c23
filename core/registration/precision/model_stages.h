// Fits an affine map in each window, and takes as much of it as stands out from the noise.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/precision/local_model.h"

namespace volmatch {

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
        matrix[cell(row, column)] =
            scale * curvature_moment(moments, at, row / 3, column / 3, curvature_channel(row % 3, column % 3));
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

VM_STAGE(SolveModels);
VM_STAGE(GatherEvidence);
VM_STAGE(WeighEvidence);
VM_STAGE(AcceptChanges);

}  // namespace volmatch
