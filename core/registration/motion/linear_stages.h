// Gathers normal equations for a rigid or affine fit.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/terms/normal_equations.h"

namespace volmatch {

/// Normal equations whose least cost is at `field`, as firm as the smoothed CompareDescriptors gain there.
struct PullByGain {
  FloatsIn differences, field;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const float weight = squared(greater(0.0F, differences(at, 1) - differences(at, 0)));
    NormalEquations{{Float3::all(weight), {}}, field.vector(at) * weight}.store(out, at);
  }
};

/// Sums the equations of each cell of nodes.
struct PoolEquations {
  FloatsIn in;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    const int channel = take_channel(cell, out.size);
    float sum = 0;
    VM_UNROLL
    for (int member = 0; member < 8; ++member) sum += in.near(cell, cell_member(cell, member), channel);
    out(cell, channel) = sum;
  }
};

VM_STAGE(PoolEquations);
VM_STAGE(PullByGain);

}  // namespace volmatch
