// How a field stretches and shears, in physical axes.
#pragma once

#include "core/fields/tally.h"
#include "core/volume.h"

namespace volmatch {

enum class StrainMeasure {
  kGreen,       ///< (FᵀF - I) / 2, where F = I + ∇u.
  kSmall,       ///< (∇u + ∇uᵀ) / 2.
  kJacobian,    ///< det F.
  kEquivalent,  ///< Von Mises: the root of 2/3 E':E', where E' is the deviator of the Green strain.
};

/// A tensor has xx, xy, xz, yy, yz, zz.
inline int components_of(StrainMeasure measure) { return measure <= StrainMeasure::kSmall ? 6 : 1; }

struct Strain {
  /// float32, on the field's grid.
  Volume volume;
  std::vector<Tally> components;
};

Strain measure_strain(const Volume& field, StrainMeasure measure);

}  // namespace volmatch
