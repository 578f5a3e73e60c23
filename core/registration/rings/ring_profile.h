// Rings as stages see them: a function of the radius and the height.
#pragma once

#include "core/compute/view.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// In the rings' frame, which counts voxels, the axis is z.
VM_INLINE float radius_of(Float3 place) { return std::sqrt(squared(place.x) + squared(place.y)); }

struct RingProfile {
  FloatsIn coefficients;  ///< Of a cubic B-spline, with the radius along x and the height along y.
  float first_radius;

  VM_INLINE float operator()(float radius, float height) const {
    const Int3 size = coefficients.size;
    const Float3 place = nearest_inside(Float3{radius - first_radius, height, 0}, size);
    const Int3 cell = place.as<int>();
    const SplineTaps<float> x(place.x - float(cell.x), cell.x, size.x), y(place.y - float(cell.y), cell.y, size.y);
    float sum = 0;
    VM_UNROLL
    for (int j = 0; j < 4; ++j) {
      float row = 0;
      VM_UNROLL
      for (int i = 0; i < 4; ++i) row += x.weight[i] * coefficients({x.index[i], y.index[j], 0});
      sum += y.weight[j] * row;
    }
    return sum;
  }
  VM_INLINE float operator()(Float3 place) const { return (*this)(radius_of(place), place.z); }

  /// Across the axis, by a central difference over half a voxel.
  VM_INLINE Float3 gradient(Float3 place) const {
    const float radius = radius_of(place);
    const float slope = 2 * ((*this)(radius + 0.25F, place.z) - (*this)(std::fabs(radius - 0.25F), place.z));
    return Float3{place.x, place.y, 0} * (slope / greater(radius, 1e-3F));
  }
};

}  // namespace volmatch
