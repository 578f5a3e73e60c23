// The regularised solve for a field's next update. Displacements count nodes.
#pragma once

#include "core/compute/central_differences.h"
#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"
#include "core/registration/terms/local_statistics.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/neighbourhood.h"

namespace volmatch {

/// The size of the field's gradient.
struct MeasureRoughness {
  FloatsIn field;
  FloatsOut out;

  static constexpr bool kVectorisesEnds = true;
  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    out(at) = std::sqrt(Neighbourhood(field, at).squared_gradient());
  }
};

/// How much the images say about a node.
struct WeighStructure {
  FloatsIn equations;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at) = std::sqrt(NormalEquations::load(equations, at).curvature.trace());
  }
};

/// The square of the local correlation beyond chance, and that with its sign.
struct SquareCorrelation {
  FloatsIn moments;
  float fixed_noise, warped_noise;
  /// Squares up to this count as 0, or the noise between sparse spots would outvote them.
  float chance;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const LocalStatistics local(moments, at);
    const float correlation =
        local.covariance / std::sqrt((local.fixed_variance + fixed_noise) * (local.warped_variance + warped_noise));
    const float square = greater(squared(correlation) - chance, 0.0F);
    out(at, 0) = square;
    out(at, 1) = correlation < 0 ? -square : square;
  }
};

/// How strongly a node holds to its neighbours. It gives way where the field already shears, so that organs can
/// slide, and hardens where the field is about to fold.
struct NodeStiffness {
  FloatsIn field;
  float diffusion_weight;        ///< Of the squared gradient.
  float total_variation_weight;  ///< Of the gradient's size.
  float small_strain;            ///< Below this the total variation is quadratic too.
  float crushed, hardening;
  /// Both weights are at most `most_share`, and fall toward `least_share` where the surroundings are rougher than
  /// `yield_strain`.
  FloatsIn roughness;
  float yield_strain, least_share, most_share;
  FloatsOut out;

  static constexpr bool kVectorisesEnds = true;
  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(field, at);
    const float excess = clamped(crushed - around.least_midway_determinant(), 0.0F, 1.0F);
    const float share =
        lesser(most_share, least_share + (1 - least_share) / (1 + squared(roughness(at) / yield_strain)));
    out(at) = share * (diffusion_weight +
                       total_variation_weight / std::sqrt(around.squared_gradient() + squared(small_strain))) +
              hardening * squared(excess);
  }
};

template <class Voxel>
VM_INLINE float edge_weight(FloatsIn stiffness, Voxel at, int face) {
  return 0.5F * (stiffness(at) + stiffness.near(at, at + face_step(face)));
}

/// Sets up the equations for the update δ that minimises equations + Σ edge_weight · |difference of (field + δ)|² / 2.
/// Stores, as NormalEquations, the inverse of each node's own block and the right-hand side, and also the first sweep's
/// update.
struct AssembleSystem {
  FloatsIn equations, field, stiffness, pressure;
  float dilation_weight, dilation_growth, least_damping;
  FloatsOut update, system;

  static constexpr int reach() { return 1; }
  VM_INLINE void prefetch(Int3 at) const {
    equations.prefetch(at, NormalEquations::kChannels), stiffness.prefetch(at + Int3{0, 0, 1}),
        field.prefetch(at + Int3{0, 0, 1}, 3), update.prefetch(at, 3), system.prefetch(at, NormalEquations::kChannels);
  }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(field, at);
    NormalEquations own = NormalEquations::load(equations, at);
    // The pressure enters as a force alone. Damping stands in for its curvature, which keeps that stable.
    own.force += central_differences(pressure, at) * (dilation_weight / 2);
    float squared_pressure = 0;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) squared_pressure += squared(pressure.near(at, at + face_step(face))) / 6;
    float edge_weights = least_damping + dilation_weight * (0.5F + dilation_growth * lesser(squared_pressure, 1.0F));
    VM_UNROLL
    for (int face = 0; face < 6; ++face) {
      edge_weights += edge_weight(stiffness, at, face);
      own.force += around.steps[face] * edge_weight(stiffness, at, face);
    }
    own.curvature = own.curvature.inverse_with(edge_weights);
    own.store(system, at);
    update.set_vector(at, own.curvature * own.force);
  }
};

/// One block-Jacobi sweep with Chebyshev's acceleration, which needs no sums over the volume.
struct JacobiSweep {
  FloatsIn system, stiffness, update, earlier_update;
  float earlier_share, own_share;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  VM_INLINE void prefetch(Int3 at) const {
    system.prefetch(at, NormalEquations::kChannels), stiffness.prefetch(at + Int3{0, 0, 1}),
        update.prefetch(at + Int3{0, 0, 1}, 3), earlier_update.prefetch(at, 3), out.prefetch(at, 3);
  }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    NormalEquations own = NormalEquations::load(system, at);
    VM_UNROLL
    for (int face = 0; face < 6; ++face)
      own.force += update.vector_near(at, at + face_step(face)) * edge_weight(stiffness, at, face);
    out.set_vector(at, earlier_update.vector(at) * earlier_share + own.curvature * own.force * own_share);
  }
};

/// Adds an update, shortened to where the linearisation holds, and a share of the move before it. In the midway frame
/// a sum differs from the composition only by the square of the strain. Also writes the move, and its fourth power.
struct AddUpdate {
  FloatsIn field, update, earlier_move;
  float smoothing, longest, momentum;
  FloatsOut move, powers, out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    Float3 around;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) around += update.vector_near(at, at + face_step(face));
    const Float3 wanted = mix(update.vector(at), around * (1.0F / 6), smoothing);
    const Float3 own = wanted * (longest / greater(length(wanted), longest)) + earlier_move.vector(at) * momentum;
    move.set_vector(at, own);
    powers(at) = squared(dot(own, own));
    out.set_vector(at, field.vector(at) + own);
  }
};

/// Adds a tile's share to the whole field. Along each axis the share falls from 1 to 0 across a face of its core, as
/// its neighbour's rises.
struct BlendTile {
  FloatsIn values;
  Int3 first, core_first, core_end;
  int half_ramp;
  FloatsOut whole;

  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, values.size);
    const Int3 node = first + at;
    float share = 1;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto rise = [&](int face) {
        return clamped((float(node[axis] - face) + 0.5F) / float(2 * half_ramp) + 0.5F, 0.0F, 1.0F);
      };
      share *= (core_first[axis] > 0 ? rise(core_first[axis]) : 1) -
               (core_end[axis] < whole.size[axis] ? rise(core_end[axis]) : 0);
    }
    whole(node, channel) += share * values(at, channel);
  }
};

VM_STAGE(MeasureRoughness);
VM_STAGE(BlendTile);
VM_STAGE(WeighStructure);
VM_STAGE(SquareCorrelation);
VM_STAGE(NodeStiffness);
VM_STAGE(AssembleSystem);
VM_STAGE(JacobiSweep);
VM_STAGE(AddUpdate);

}  // namespace volmatch
