// From voxels to the coefficients of the cubic B-spline through them.
#pragma once

#include "core/compute/filters.h"
#include "core/compute/stage.h"

namespace volmatch {

/// The inverse of the B-spline's [1 4 1] / 6 is √3 (√3 - 2)^|k|. Unlike the recursive form (Unser 1993), the sum gives
/// the same bytes in any tile. From a missing voxel on, the last known one repeats.
template <int Axis>
struct SplineFilter {
  FloatsIn in;
  /// The voxel that stands at each position, also past the faces.
  const int* mirrored;
  FloatsOut out;

  static constexpr int reach() { return Axis == 0 ? kSplineFilterRadius : 0; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    constexpr double kRoot3 = 1.7320508075688772;
    const float centre = in(at);
    float sums[2] = {};
    VM_UNROLL
    for (int side = 0; side < 2; ++side) {
      double weight = kRoot3;
      float difference = 0, gap = 0;
      VM_UNROLL
      for (int distance = 1; distance <= kSplineFilterRadius; ++distance) {
        Int3 other = at;
        other[Axis] += (2 * side - 1) * distance;
        if (Axis != 0 || !std::is_same_v<Voxel, InnerVoxel>) other[Axis] = mirrored[other[Axis]];
        const float own = in(other)-centre;
        gap += own;
        difference = is_known(gap) ? own : difference;
        weight *= kRoot3 - 2;
        sums[side] += float(weight) * difference;
      }
    }
    out(at) = centre + (sums[0] + sums[1]);
  }
};

using SplineFilterX = SplineFilter<0>;
using SplineFilterY = SplineFilter<1>;
using SplineFilterZ = SplineFilter<2>;

VM_STAGE(SplineFilterX);
VM_STAGE(SplineFilterY);
VM_STAGE(SplineFilterZ);

}  // namespace volmatch
