// An image as the fixed grid sees it.
#pragma once

#include "core/compute/view.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// A box of the moving image, as a function of the fixed image's voxels.
template <bool Cubic>
struct MovingImage {
  FloatsIn values;  ///< B-spline coefficients if Cubic.
  Float3 first;     ///< Of `values`.
  AffineMap<float> moving_from_fixed;
  Float3 lowest, highest;  ///< Between these places it is known.

  VM_INLINE float operator()(Float3 voxel) const {
    const Float3 place = moving_from_fixed(voxel);
    const float value = Cubic ? interpolate_cubic(place - first, values.size, values)
                              : interpolate_linear(place - first, values.size, values);
    return value + (least(lesser(place - lowest, highest - place)) >= 0 ? 0 : kMissing);
  }
};

}  // namespace volmatch
