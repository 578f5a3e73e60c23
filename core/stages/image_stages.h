// From a file's voxels to the float images that are compared.
#pragma once

#include "core/interpolate.h"
#include "core/pixel_type.h"
#include "core/view.h"

namespace volmatch {

/// Brings a volume's values to about -1..1, whatever their unit.
struct IntensityMap {
  double centre = 0;
  double scale = 1;
  float low = -1, high = 1;   ///< Extreme voxels are clamped to these.
  double padding = kMissing;  ///< A value that stands for no data.

  VM_INLINE float operator()(double value) const {
    const bool known = value - value == 0 && value != padding;  // NOLINT(misc-redundant-expression): not NaN or Inf
    return known ? clamped(float((value - centre) * scale), low, high) : kMissing;
  }
};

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
    int known = 0;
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

/// Takes a voxel of a fixed image through a field and a linear map to its place in a moving image.
struct VoxelMap {
  FloatsIn field;  ///< In nodes. May be empty.
  float voxels_per_node;
  AffineMap<float> moving_from_fixed;

  VM_INLINE Float3 operator()(Int3 at) const {
    const Float3 voxel = at.as<float>();
    if (field.data == nullptr) return moving_from_fixed(voxel);
    const Float3 node = (voxel + 0.5F) * (1 / voxels_per_node) - 0.5F;
    const Float3 shift = interpolate_linear(node, field.size, [&](Int3 corner) { return field.vector(corner); });
    return moving_from_fixed(voxel + shift * voxels_per_node);
  }
};

/// Whether `position` is at most `margin` past the outer voxels' centres.
VM_INLINE bool is_within(Float3 position, Int3 size, Float3 margin) {
  return least(lesser(position, (size - 1).as<float>() - position) + margin) >= 0;
}

template <bool Cubic>
struct Warp {
  FloatsIn moving;  ///< B-spline coefficients if Cubic.
  VoxelMap map;
  Float3 margin;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 position = map(at);
    const float value =
        Cubic ? interpolate_cubic(position, moving.size, moving) : interpolate_linear(position, moving.size, moving);
    out(at) = is_within(position, moving.size, margin) ? value : kMissing;
  }
};

/// The mean squared difference from a voxel to its six neighbours, on a sparse lattice.
struct SampleContrast {
  FloatsIn image;
  int stride;
  FloatsOut out;

  VM_INLINE void operator()(Int3 sample) const {
    const Int3 at = sample * stride + stride / 2;
    float sum = 0;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) sum += squared(image.nearest(at + face_step(face)) - image.nearest(at));
    out(sample) = sum / 6;
  }
};

}  // namespace volmatch
