// Stages on a field's nodes: the regularised solve, and keeping the field free of folds. Displacements count nodes.
#pragma once

#include "core/interpolate.h"
#include "core/stages/evidence.h"

namespace volmatch {

/// A node's differences to its six neighbours.
struct Neighbourhood {
  Float3 steps[6];

  template <class Voxel>
  VM_INLINE Neighbourhood(FloatsIn field, Voxel at) {
    VM_UNROLL
    for (int face = 0; face < 6; ++face) steps[face] = field.vector_near(at, at + face_step(face)) - field.vector(at);
  }

  /// The least Jacobian determinant at this corner of the eight cells around the node.
  VM_INLINE float least_determinant() const {
    const auto edge = [&](int face) { return Float3::unit(face / 2) + (face % 2 == 0 ? -steps[face] : steps[face]); };
    float lowest = std::numeric_limits<float>::max();
    VM_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const Float3 normal = cross(edge(2 + corner % 2), edge(4 + corner / 2));
      lowest = lesser(lowest, lesser(dot(edge(0), normal), dot(edge(1), normal)));
    }
    return lowest;
  }

  VM_INLINE float squared_gradient() const {
    float sum = 0;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) sum += dot(steps[face], steps[face]);
    return sum / 2;
  }
};

/// How strongly a node holds to its neighbours. It gives way where the field already shears, so that organs can
/// slide, and hardens where the field is about to fold.
struct NodeStiffness {
  FloatsIn field;
  float elastic;       ///< The weight of the squared gradient.
  float plastic;       ///< The weight of the gradient's size (total variation).
  float small_strain;  ///< Below this the total variation is quadratic too.
  float crushed, hardening;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(field, at);
    const float excess = clamped(crushed - around.least_determinant(), 0.0F, 1.0F);
    out(at) =
        (elastic + plastic / std::sqrt(around.squared_gradient() + squared(small_strain))) * (1 + hardening * excess);
  }
};

template <class Voxel>
VM_INLINE float bond(FloatsIn stiffness, Voxel at, int face) {
  return 0.5F * (stiffness(at) + stiffness.near(at, at + face_step(face)));
}

/// Sets up the equations for the step δ that minimises evidence + Σ bond · |difference of (field + δ)|² / 2. Stores,
/// as Evidence, the inverse of each node's own block and the right-hand side.
struct PrepareStep {
  FloatsIn evidence, field, stiffness;
  float curvature_scale;
  float damping;
  FloatsOut system;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(field, at);
    Evidence own = Evidence::load(evidence, at);
    float bonds = damping;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) {
      bonds += bond(stiffness, at, face);
      own.force += around.steps[face] * bond(stiffness, at, face);
    }
    Evidence{(own.curvature * curvature_scale).inverse_with(bonds), own.force}.store(system, at);
  }
};

/// One block-Jacobi sweep with Chebyshev's acceleration, which needs no sums over the volume.
struct RelaxStep {
  FloatsIn system, stiffness, step, earlier_step;
  float extrapolation;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    Evidence own = Evidence::load(system, at);
    VM_UNROLL
    for (int face = 0; face < 6; ++face)
      own.force += step.vector_near(at, at + face_step(face)) * bond(stiffness, at, face);
    out.set_vector(at, mix(earlier_step.vector(at), own.curvature * own.force, extrapolation));
  }
};

/// Adds a step, shortened to where the linearisation holds.
struct TakeStep {
  FloatsIn field, step;
  float longest;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const Float3 wanted = step.vector(at);
    out.set_vector(at, field.vector(at) + wanted * (longest / greater(length(wanted), longest)));
  }
};

struct MarkFolds {
  FloatsIn field;
  float least_allowed;
  FloatsOut marks;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    marks(at) = Neighbourhood(field, at).least_determinant() >= least_allowed ? 0.0F : 1.0F;
  }
};

/// Moves the nodes at and beside marks toward the mean of their neighbours.
struct EaseFolds {
  FloatsIn field, marks;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const Neighbourhood around(field, at);
    Float3 pull;
    float near_marks = marks(at);
    VM_UNROLL
    for (int face = 0; face < 6; ++face) {
      pull += around.steps[face];
      near_marks += marks.near(at, at + face_step(face));
    }
    out.set_vector(at, field.vector(at) + pull * (near_marks > 0 ? 0.125F : 0.0F));
  }
};

}  // namespace volmatch
