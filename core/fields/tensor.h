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
struct PrincipalAxes {
  Double3 values;
  Mat3<double> axes;
};

/// Jacobi's method, which stays exact for equal values.
VM_INLINE PrincipalAxes principal_axes(const Mat3<double>& tensor) {
  Double3 values{tensor.x.x, tensor.y.y, tensor.z.z};
  // Each shear is between the two other axes.
  Double3 shears{tensor.y.z, tensor.z.x, tensor.x.y};
  Mat3<double> axes;
  for (int sweep = 0; sweep < 8 && dot(shears, shears) > 1e-16 * dot(values, values); ++sweep) {
    VM_UNROLL
    for (int about = 0; about < 3; ++about) {
      const int p = (about + 1) % 3, q = (about + 2) % 3;
      const double shear = shears[about], half_gap = (values[q] - values[p]) / 2;
      const double divisor = half_gap + std::copysign(std::sqrt(squared(half_gap) + squared(shear)), half_gap);
      const double tangent = divisor == 0 ? 0 : shear / divisor;
      const double cosine = 1 / std::sqrt(1 + squared(tangent)), sine = tangent * cosine;
      const auto turn = [&](auto& first, auto& second) {
        const auto turned = first * cosine - second * sine;
        second = first * sine + second * cosine;
        first = turned;
      };
      values[p] -= tangent * shear;
      values[q] += tangent * shear;
      shears[about] = 0;
      turn(shears[q], shears[p]);
      turn(axes[p], axes[q]);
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
