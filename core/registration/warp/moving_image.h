// An image as the fixed grid sees it.
#pragma once

#include "core/compute/row_sampler.h"

namespace volmatch {

/// A box of the moving image, as a function of the fixed image's voxels.
template <bool Cubic>
struct MovingImage {
  FloatsIn values;  ///< B-spline coefficients if Cubic.
  Float3 first;     ///< Of `values`.
  AffineMap<float> moving_from_fixed;
  Float3 lowest, highest;  ///< Between these places it is known.

  VM_INLINE float operator()(Float3 voxel) const {
    float value = 0;
    sample<1>([&](int) { return voxel; }, &value);
    return value;
  }

  /// At `voxel_of(index)`, for so many voxels of a row.
  template <int Voxels, class VoxelOf>
  VM_INLINE void sample(const VoxelOf& voxel_of, float* out) const {
    float gaps[Voxels];
    const RowSampler<Voxels, 1, Cubic> row(values, [&](int index) {
      const Float3 place = moving_from_fixed(voxel_of(index));
      gaps[index] = least(lesser(place - lowest, highest - place)) >= 0 ? 0 : kMissing;
      return place - first;
    });
    VM_KEEP_LOOP
    for (int index = 0; index < Voxels; ++index) out[index] = row[index] + gaps[index];
  }
};

}  // namespace volmatch
