// From a file's voxels to the float images that are compared.
#pragma once

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"
#include "core/pixel_type.h"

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

/// The moving image as a function of the fixed image's voxels.
template <bool Cubic>
struct MovingImage {
  FloatsIn values;  ///< B-spline coefficients if Cubic.
  AffineMap<float> moving_from_fixed;
  Float3 margin;  ///< How far past the outer voxels' centres it is still known.

  VM_INLINE float operator()(Float3 voxel) const {
    const Float3 place = moving_from_fixed(voxel);
    const float value =
        Cubic ? interpolate_cubic(place, values.size, values) : interpolate_linear(place, values.size, values);
    const bool inside = least(lesser(place, (values.size - 1).as<float>() - place) + margin) >= 0;
    return value + (inside ? 0 : kMissing);
  }
};

struct WarpLinearly {
  MovingImage<false> moving;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = moving(at.as<float>()); }
};

/// Follows a field on the next coarser grid. It runs over pairs of voxels.
template <bool Cubic>
struct WarpByField {
  MovingImage<Cubic> moving;
  FloatsIn field;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const FinePair x(field, pair, 0), y(field, pair, 1), z(field, pair, 2);
    const Float3 even = (pair * Int3{2, 1, 1}).template as<float>();
    FinePair::store(out, pair, 0, moving(even + Float3{x.even, y.even, z.even} * 2),
                    moving(even + Float3{1, 0, 0} + Float3{x.odd, y.odd, z.odd} * 2));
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

VM_STAGE(ImportVoxels);
VM_STAGE(FillLoneGaps);
VM_STAGE(WarpLinearly);
using WarpLinear = WarpByField<false>;
VM_STAGE(WarpLinear);
using WarpCubic = WarpByField<true>;
VM_STAGE(WarpCubic);
VM_STAGE(SampleContrast);

}  // namespace volmatch
