// Reads an image where a chain of transforms leads.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/chain.h"

namespace volmatch {

/// Rounds and saturates for integer types.
template <class T>
VM_INLINE T to_voxel_type(double value) {
  if constexpr (std::is_integral_v<T>) {
    constexpr T kLeast = std::numeric_limits<T>::min(), kMost = std::numeric_limits<T>::max();
    constexpr double kJustUnderHalf = 0.49999999999999994;
    value = greater(double(kLeast), value + std::copysign(kJustUnderHalf, value));
    return value >= double(kMost) ? kMost : T(value);
  } else {
    // Processors differ in the NaN that their arithmetic gives.
    return value == value ? T(value) : T(kMissing);  // NOLINT(misc-redundant-expression)
  }
}

/// What all interpolations share.
struct WarpJob {
  Chain index_from_voxel;
  ImageVoxels image;
  double background;
  Int3 first;
  Window<std::byte> out;

  /// Whether the image reaches there. If not, the voxel is done.
  VM_INLINE bool locate(Int3 at, Double3& index) const {
    index = index_from_voxel(first + at);
    if (is_inside(index, image.voxels.size)) return true;
    store(at, background);
    return false;
  }
  VM_INLINE void store(Int3 at, double value) const {
    visit_type(image.type,
               [&](auto zero) { out.as<decltype(zero)>()(first + at) = to_voxel_type<decltype(zero)>(value); });
  }
};

struct WarpLinear {
  WarpJob job;

  VM_INLINE void operator()(Int3 at) const {
    if (Double3 index; job.locate(at, index)) job.store(at, job.image.between(index));
  }
};

struct WarpCubic {
  WarpJob job;
  Window<const float> coefficients;

  VM_INLINE void operator()(Int3 at) const {
    Double3 index;
    if (!job.locate(at, index)) return;
    const Double3 mirrored = nearest_inside(index, coefficients.size) * 2 - index;
    const double value = interpolate_cubic(mirrored, coefficients.size, coefficients);
    job.store(at, is_known(float(value)) ? value : job.image.between(index));
  }
};

/// Labels are compared and copied as bits, so that every type keeps them exactly.
struct WarpLabels {
  WarpJob job;
  int voxel_bytes;

  VM_INLINE void operator()(Int3 at) const {
    Double3 index;
    if (!job.locate(at, index)) return;
    if (voxel_bytes == 1) return copy_heaviest<std::uint8_t>(at, index);
    if (voxel_bytes == 2) return copy_heaviest<std::uint16_t>(at, index);
    if (voxel_bytes == 4) return copy_heaviest<std::uint32_t>(at, index);
    copy_heaviest<std::uint64_t>(at, index);
  }

  template <class Bits>
  VM_INLINE void copy_heaviest(Int3 at, Double3 index) const {
    const auto image = job.image.voxels.as<const Bits>();
    index = nearest_inside(index, image.size);
    const Int3 cell = index.as<int>();
    Bits labels[8];
    bool is_flat = true;
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      labels[corner] = image(lesser(cell + cell_member({}, corner), image.size - 1));
      is_flat &= labels[corner] == labels[0];
    }
    job.out.as<Bits>()(job.first + at) = is_flat ? labels[0] : heaviest(labels, index - cell.as<double>());
  }

  template <class Bits>
  VM_INLINE static Bits heaviest(const Bits (&labels)[8], Double3 share) {
    double weights[8];
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const auto along = [&](int axis) { return (corner >> axis & 1) == 1 ? share[axis] : 1 - share[axis]; };
      weights[corner] = along(0) * along(1) * along(2);
    }
    Bits best = 0;
    double most = -1;
    for (const Bits label : labels) {
      double weight = 0;
      for (int corner = 0; corner < 8; ++corner) weight += labels[corner] == label ? weights[corner] : 0;
      if (weight > most) best = label, most = weight;
    }
    return best;
  }
};

/// A box of an image as floats. What a float cannot hold is missing.
struct ConvertToFloats {
  ImageVoxels image;
  Int3 first;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const auto value = float(image(first + at));
    out(at) = is_known(value * 0) ? value : kMissing;
  }
};

VM_STAGE(WarpLinear);
VM_STAGE(WarpCubic);
VM_STAGE(WarpLabels);
VM_STAGE(ConvertToFloats);

}  // namespace volmatch
