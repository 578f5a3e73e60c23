// From a file's voxels to the float images that are compared.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/prepare/intensity_map.h"
#include "core/registration/prepare/scan_view.h"

namespace volmatch {

/// Converts raw voxels, and averages them in boxes of `shrink`.
struct ImportVoxels {
  ScanView scan;
  Int3 shrink;
  IntensityMap map;
  /// May be empty. It has whole rows of the camera's pattern, from the first of the box on.
  FloatsIn pattern;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const { out(at) = shrink == Int3::all(1) ? value_at(at) : mean_from(at * shrink); }
  VM_INLINE float value_at(Int3 at) const {
    const float value = map(scan(scan.first + at));
    return pattern.data == nullptr ? value : value - float(map.scale) * pattern({scan.first.x + at.x, at.y, 0});
  }
  VM_INLINE float mean_from(Int3 first) const {
    const Int3 end = lesser(first + shrink, scan.values.size);
    float sum = 0;
    std::int64_t known = 0;
    for (int z = first.z; z < end.z; ++z) {
      for (int y = first.y; y < end.y; ++y) {
        for (int x = first.x; x < end.x; ++x) {
          const float value = value_at({x, y, z});
          if (!is_known(value)) continue;
          sum += value;
          ++known;
        }
      }
    }
    return 2 * known >= count(end - first) ? sum / float(known) : kMissing;
  }
};

/// Fills lone missing voxels from their neighbours. Each would otherwise cost a hundred descriptors.
struct FillLoneGaps {
  FloatsIn in;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    float sum = 0, known = 0;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) {
      const float value = in.near(at, at + face_step(face));
      sum += is_known(value) ? value : 0;
      known += is_known(value) ? 1.0F : 0.0F;
    }
    const float filled = known >= 3 ? sum / known : kMissing;
    out(at) = is_known(in(at)) ? in(at) : filled;
  }
};

/// The mean squared difference from a voxel to its six neighbours, on a sparse lattice. Negative in air.
struct SampleContrast {
  FloatsIn image;
  Int3 first;
  int stride;
  float air;
  FloatsOut out;

  VM_INLINE void operator()(Int3 sample) const {
    const Int3 at = first + sample * stride;
    float sum = 0;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) sum += squared(image.nearest(at + face_step(face)) - image.nearest(at));
    out(sample) = sum / (image.nearest(at) > air ? 6.0F : -6.0F);
  }
};

VM_STAGE(ImportVoxels);
VM_STAGE(FillLoneGaps);
VM_STAGE(SampleContrast);

}  // namespace volmatch
