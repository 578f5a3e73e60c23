// The figures of a fit that the summary states as means over the structure.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/tensor.h"
#include "core/registration/warp/neighbourhood.h"

namespace volmatch {

/// The logarithm of a field's Jacobian determinant and its square, each times the structure at that node.
struct WeighLogJacobian {
  FloatsIn field;
  int stride;            ///< 2 for a field at every voxel, of which each node then takes one.
  FloatsIn differences;  ///< Smoothed CompareDescriptors.
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Neighbourhood around(field, at * stride);
    const auto side = [&](int axis) { return (around.edge(2 * axis) + around.edge(2 * axis + 1)) * 0.5F; };
    const auto change = float(logarithm(greater(dot(side(0), cross(side(1), side(2))), 0.01F)));
    out(at, 0) = change * differences(at, 1);
    out(at, 1) = squared(change) * differences(at, 1);
  }
};

/// The structure, and then the sums that are divided by it: the error, WeighLogJacobian, and the covariance.
struct WeighQuality {
  static constexpr int kChannels = 10;
  FloatsIn differences, errors, volume_changes, covariance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const float structure = differences(at, 1);
    out(at, 0) = structure;
    out.set_vector(at, {structure * errors(at), volume_changes(at, 0), volume_changes(at, 1)}, 1);
    out.set_vector(at, covariance.vector(at, 0) * structure, 4);
    out.set_vector(at, covariance.vector(at, 3) * structure, 7);
  }
};

VM_STAGE(WeighLogJacobian);
VM_STAGE(WeighQuality);

}  // namespace volmatch
