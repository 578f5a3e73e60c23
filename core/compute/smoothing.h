// Smooths every channel with [1 2 1] along x, y and z in that order, several times over. Voxels repeat past the faces.
//
// It runs like a stage, but each processor has its own loops, which keep the sums between axes and passes close by:
// core/compute/cpu/smoothing.cpp and cuda/smoothing_kernel.cu.
#pragma once

#include "core/compute/stage.h"

namespace volmatch {

struct Smooth {
  /// With more, a GPU would spend its time on halos.
  static constexpr int kMostPasses = 2;
  /// The rows and slices that the CPU's tasks are made of.
  static constexpr int kBandRows = 48, kSlabSlices = 8;
  static constexpr float kScale = 1.0F / 64;  ///< After each pass.

  FloatsIn in;
  int channels, passes;
  FloatsOut out;
  /// With one pass, the result may go only this share of the way from the image.
  float share = 1;

  VM_INLINE float blended(float unsmoothed, float smoothed) const {
    return unsmoothed * (1 - share) + smoothed * share;
  }

  /// (Voxels of a task, slabs, bands of all channels).
  Int3 extent() const {
    return {in.size.x * lesser(in.size.y, kBandRows) * lesser(in.size.z, kSlabSlices),
            divide_up(in.size.z, kSlabSlices), divide_up(in.size.y, kBandRows) * channels};
  }

  /// For floats, and for vectors of them.
  template <class T>
  VM_INLINE static T taps(T before, T middle, T after) {
    return (before + after) + (middle + middle);
  }
};

VM_DECLARE_STAGE(Smooth);

}  // namespace volmatch
