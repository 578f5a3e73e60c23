// Functions of symmetric tensors, from the arithmetic that all processors round alike.
#pragma once

#include <array>

#include "core/geometry/vector.h"

namespace volmatch {

/// A symmetric tensor is held as its upper triangle: xx, xy, xz, yy, yz, zz.
constexpr int kSymmetricComponents = 6;
/// Which of those each entry of the full matrix is, row after row.
constexpr std::array<int, 9> kSymmetricEntries = {0, 1, 2, 1, 3, 4, 2, 4, 5};

/// tensor = axes · diag(values) · axesᵀ.
template <class T>
struct PrincipalAxes {
  Vec3<T> values;
  Mat3<T> axes;
};

/// Jacobi's method, which stays exact for equal values. It has no branches, so that a loop over it can be vectorised.
template <class T>
VM_INLINE PrincipalAxes<T> principal_axes(const Mat3<T>& tensor) {
  Vec3<T> values{tensor.x.x, tensor.y.y, tensor.z.z};
  // Each shear is between the two other axes.
  Vec3<T> shears{tensor.y.z, tensor.z.x, tensor.x.y};
  Mat3<T> axes;
  // Four take the shears of any tensor below 1e-8 of its values.
  constexpr int kSweeps = 4;
  VM_UNROLL
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    // Ever smaller shears would become subnormal, which is slow.
    shears = shears * (dot(shears, shears) > T(1e-16) * dot(values, values) ? T(1) : T(0));
    // Turn about z until its shear is gone, and then let the next axis be z.
    VM_UNROLL
    for (int turn = 0; turn < 3; ++turn) {
      const T shear = shears.z, half_gap = (values.y - values.x) / 2;
      const T divisor = half_gap + std::copysign(std::sqrt(squared(half_gap) + squared(shear)), half_gap);
      const T tangent = shear / (divisor == 0 ? 1 : divisor);
      const T cosine = 1 / std::sqrt(1 + squared(tangent)), sine = tangent * cosine;
      values = {values.y + tangent * shear, values.z, values.x - tangent * shear};
      shears = {shears.y * cosine - shears.x * sine, 0, shears.y * sine + shears.x * cosine};
      axes = {axes.x * sine + axes.y * cosine, axes.z, axes.x * cosine - axes.y * sine};
    }
  }
  return {values, axes};
}

/// The natural logarithm, to 1e-9 from 1e-4 to 1e4: four roots bring it near 1, where the series of atanh is short.
VM_INLINE double logarithm(double value) {
  const double root = std::sqrt(std::sqrt(std::sqrt(std::sqrt(value))));
  const double ratio = (root - 1) / (root + 1);
  double series = 0;
  VM_UNROLL
  for (int power = 17; power > 0; power -= 2) series = series * squared(ratio) + 1.0 / power;
  return 32 * ratio * series;
}

}  // namespace volmatch
