// The deformation around one node of a field.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

/// A node's differences to its six neighbours.
struct Neighbourhood {
  Float3 steps[6];

  template <class Voxel>
  VM_INLINE Neighbourhood(FloatsIn field, Voxel at) {
    VM_UNROLL
    for (int face = 0; face < 6; ++face) steps[face] = field.vector_near(at, at + face_step(face)) - field.vector(at);
  }

  /// The deformed edge to a neighbour, pointing along its axis.
  VM_INLINE Float3 edge(int face) const {
    return Float3::unit(face / 2) + (face % 2 == 0 ? -steps[face] : steps[face]);
  }

  /// The least Jacobian determinant at this corner of the eight cells around the node.
  VM_INLINE float least_determinant() const {
    float lowest = std::numeric_limits<float>::max();
    VM_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const Float3 normal = cross(edge(2 + corner % 2), edge(4 + corner / 2));
      lowest = lesser(lowest, lesser(dot(edge(0), normal), dot(edge(1), normal)));
    }
    return lowest;
  }

  /// With every difference `factor` times as large.
  VM_INLINE Neighbourhood scaled(float factor) const {
    Neighbourhood result = *this;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) result.steps[face] = steps[face] * factor;
    return result;
  }

  /// For a field in the midway frame: the least toward either image.
  VM_INLINE float least_midway_determinant() const {
    return lesser(scaled(0.5F).least_determinant(), scaled(-0.5F).least_determinant());
  }

  VM_INLINE float squared_gradient() const {
    float sum = 0;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) sum += dot(steps[face], steps[face]);
    return sum / 2;
  }
};

}  // namespace volmatch
