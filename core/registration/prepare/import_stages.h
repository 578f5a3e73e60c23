// From a file's voxels to the float images that are compared.
#pragma once

#include "core/compute/stage.h"
#include "core/pixel_type.h"
#include "core/registration/prepare/intensity_map.h"

namespace volmatch {

/// Converts raw voxels, and averages them in boxes of `shrink`.
struct ImportVoxels {
  const void* voxels;
  PixelType type;
  const std::uint8_t* mask;  ///< May be null.
  Int3 size;
  Int3 shrink;
  IntensityMap map;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 first = at * shrink;
    const Int3 end = lesser(first + shrink, size);
    float sum = 0;
    std::int64_t known = 0;
    for (int z = first.z; z < end.z; ++z) {
      for (int y = first.y; y < end.y; ++y) {
        for (int x = first.x; x < end.x; ++x) {
          const std::int64_t offset = offset_of({x, y, z}, size);
          const float value = map(
              visit_type(type, [&](auto zero) { return double(static_cast<const decltype(zero)*>(voxels)[offset]); }));
          if (!is_known(value) || (mask != nullptr && mask[offset] == 0)) continue;
          sum += value;
          ++known;
        }
      }
    }
    out(at) = 2 * known >= count(end - first) ? sum / float(known) : kMissing;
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
