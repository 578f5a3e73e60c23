// Signal that piles up where a distortion along one axis compresses the image, as in echo-planar MR.
#pragma once

#include "core/compute/stage.h"

namespace volmatch {

/// The derivative along `axis` of the field's component along it. `step` is that axis as a vector.
struct MeasureSlopeAlong {
  FloatsIn field;
  Int3 step;
  int axis;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    out(at) = (field.near(at, at + step, axis) - field.near(at, at - step, axis)) / 2;
  }
};

/// Divides the fixed image's signal by the length of the moving image that each of its voxels holds.
struct UndoPiling {
  FloatsIn image, slopes;
  float moving_share;  ///< Of the field. The fixed image has followed the rest.
  float no_signal;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    // A field that is about to fold says nothing about brightness.
    constexpr float kLeastLength = 0.3F;
    const float of_fixed = greater(1 - (1 - moving_share) * slopes(at), kLeastLength),
                of_moving = greater(1 + moving_share * slopes(at), kLeastLength);
    out(at) = no_signal + (image(at) - no_signal) * (of_fixed / of_moving);
  }
};

VM_STAGE(MeasureSlopeAlong);
VM_STAGE(UndoPiling);

}  // namespace volmatch
