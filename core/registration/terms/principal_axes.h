// The eigenvectors of a symmetric matrix, on either processor.
#pragma once

#include "core/registration/terms/normal_equations.h"

namespace volmatch {

/// By Jacobi's rotations, which need only square roots.
template <class T>
struct PrincipalAxes {
  Vec3<T> values;
  Mat3<T> axes{};  ///< One unit column for each value.

  VM_INLINE explicit PrincipalAxes(Symmetric<T> matrix) {
    Vec3<T> mixed = matrix.mixed;
    values = matrix.diagonal;
    // Each step works in the plane of x and y, and then turns the next plane into that place.
    for (int step = 0; step < 12; ++step) {
      const T half = (values.y - values.x) / 2, root = std::sqrt(squared(half) + squared(mixed.z));
      const T tangent = root > 0 ? mixed.z / (half < 0 ? half - root : half + root) : 0;
      const T cosine = 1 / std::sqrt(1 + squared(tangent)), sine = tangent * cosine;
      values = {values.y + tangent * mixed.z, values.z, values.x - tangent * mixed.z};
      mixed = {cosine * mixed.y - sine * mixed.x, 0, sine * mixed.y + cosine * mixed.x};
      axes = {axes.x * sine + axes.y * cosine, axes.z, axes.x * cosine - axes.y * sine};
    }
  }

  /// The matrix with the same axes and other values.
  VM_INLINE Symmetric<T> with_values(Vec3<T> others) const {
    return Symmetric<T>::outer(axes.x) * others.x + Symmetric<T>::outer(axes.y) * others.y +
           Symmetric<T>::outer(axes.z) * others.z;
  }
};

}  // namespace volmatch
