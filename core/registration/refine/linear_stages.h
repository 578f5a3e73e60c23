// What a rigid or affine fit listens to.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/refine/local_statistics.h"
#include "core/registration/refine/normal_equations.h"

namespace volmatch {

/// The share of each cell's voxels that are not air.
struct MarkSolid {
  FloatsIn image;
  float air;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    float sum = 0;
    VM_UNROLL
    for (int member = 0; member < 8; ++member) sum += image.near(cell, cell_member(cell, member)) <= air ? 0 : 0.125F;
    out(cell) = sum;
  }
};

/// Weighs each node's equations, in place, by the solid share around it and by the local correlation.
struct WeighSubject {
  FloatsIn solid, moments;
  float least;
  FloatsOut equations;

  VM_INLINE void operator()(Int3 at) const {
    const LocalStatistics local(moments, at);
    const float explained =
        lesser(squared(local.covariance) / (local.fixed_variance * local.warped_variance + 1e-12F), 1.0F);
    (NormalEquations::load({equations.data, equations.size}, at) *
     ((least + squared(squared(solid(at)))) * squared(explained)))
        .store(equations, at);
  }
};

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
VM_STAGE(MarkSolid);
VM_STAGE(WeighSubject);

}  // namespace volmatch
