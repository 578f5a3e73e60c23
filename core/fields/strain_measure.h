// The measures of strain, with F = I + ∇u.
#pragma once

#include "core/fields/tensor.h"

namespace volmatch {

enum class StrainMeasure {
  kGreen,        ///< E = (FᵀF - I) / 2.
  kSmall,        ///< (∇u + ∇uᵀ) / 2.
  kJacobian,     ///< det F.
  kEquivalent,   ///< Von Mises: the root of 2/3 E':E', where E' is the deviator of E.
  kHencky,       ///< ln(FᵀF) / 2.
  kPrincipal,    ///< The eigenvalues of E, largest first.
  kLogJacobian,  ///< ln det F.
};

/// A tensor has xx, xy, xz, yy, yz, zz.
VM_INLINE constexpr int components_of(StrainMeasure measure) {
  if (measure == StrainMeasure::kPrincipal) return 3;
  return measure == StrainMeasure::kGreen || measure == StrainMeasure::kSmall || measure == StrainMeasure::kHencky ? 6
                                                                                                                   : 1;
}

struct StrainValues {
  double components[6];
};

VM_INLINE StrainValues strain_from(const Mat3<double>& gradient, StrainMeasure measure) {
  if (measure == StrainMeasure::kJacobian) return {(Mat3<double>{} + gradient).determinant()};
  // Where a field folds, the determinant is zero or negative.
  if (measure == StrainMeasure::kLogJacobian)
    return {logarithm(greater(1e-12, (Mat3<double>{} + gradient).determinant()))};
  Mat3<double> strain = (gradient + gradient.transposed()) * 0.5;
  if (measure != StrainMeasure::kSmall) strain = strain + gradient.transposed() * gradient * 0.5;
  if (measure == StrainMeasure::kEquivalent) {
    const Mat3<double> deviator = strain - Mat3<double>{} * ((strain.x.x + strain.y.y + strain.z.z) / 3);
    const double square = dot(deviator.x, deviator.x) + dot(deviator.y, deviator.y) + dot(deviator.z, deviator.z);
    return {std::sqrt(square * 2 / 3)};
  }
  if (measure == StrainMeasure::kHencky || measure == StrainMeasure::kPrincipal) {
    const auto [values, axes] = principal_axes(strain);
    if (measure == StrainMeasure::kPrincipal) {
      const double middle = clamped(values.x, lesser(values.y, values.z), greater(values.y, values.z));
      return {greatest(values), middle, least(values)};
    }
    // A field that flattens space has a stretch of zero.
    const Double3 squares = greater(values * 2 + 1, Double3::all(1e-12));
    const Double3 logarithms{logarithm(squares.x), logarithm(squares.y), logarithm(squares.z)};
    strain = axes * Mat3<double>::diagonal(logarithms / 2) * axes.transposed();
  }
  return {strain.x.x, strain.x.y, strain.x.z, strain.y.y, strain.y.z, strain.z.z};
}

}  // namespace volmatch
