// How a field changes volumes.
#pragma once

#include "core/compute/stage.h"

namespace volmatch {

/// The field's divergence, which is about the logarithm of its change of volume.
struct MeasureDilation {
  FloatsIn field;
  FloatsOut out;

  static constexpr bool kVectorisesEnds = true;
  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    float sum = 0;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      sum += field.near(at, at + Int3::unit(axis), axis) - field.near(at, at - Int3::unit(axis), axis);
    out(at) = sum / 2;
  }
};

VM_STAGE(MeasureDilation);

}  // namespace volmatch
