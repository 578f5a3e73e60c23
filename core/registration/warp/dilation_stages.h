// How a field changes volumes.
#pragma once

#include "core/compute/stage.h"

namespace volmatch {

/// The field's divergence at `at`, which is about the logarithm of its change of volume. `own` is the stage's voxel.
template <class Voxel>
VM_INLINE float dilation_at(FloatsIn field, Voxel own, Int3 at) {
  float sum = 0;
  VM_UNROLL
  for (int axis = 0; axis < 3; ++axis)
    sum += field.near(own, at + Int3::unit(axis), axis) - field.near(own, at - Int3::unit(axis), axis);
  return sum / 2;
}

/// How hard each node resists its change of volume. With no `growth` this is the dilation itself.
struct MeasurePressure {
  FloatsIn field;
  float growth;
  FloatsOut out;

  static constexpr bool kVectorisesEnds = true;
  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const float dilation = dilation_at(field, at, at);
    out(at) = dilation * (1 + growth * lesser(squared(dilation), 1.0F));
  }
};

VM_STAGE(MeasurePressure);

}  // namespace volmatch
