// What a stage sees of an image: planes of values in an executor's memory.
#pragma once

#include <bit>
#include <limits>
#include <type_traits>

#include "core/geometry/vector.h"

namespace volmatch {

/// Float images mark voxels that carry no information with NaN, which then spreads to all that depends on them.
constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

VM_INLINE bool is_known(float value) { return value == value; }  // NOLINT(misc-redundant-expression)

/// A voxel so far from both ends of its row that a stage's reads need no clamping along x, and so can be vectorised.
struct InnerVoxel : Int3 {};

/// Tells a GPU that no store changes an input, so that a thread's voxels share their loads.
template <class T>
VM_INLINE std::remove_const_t<T> load_input(T& value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, const float> || std::is_same_v<T, const std::uint32_t>) {
    std::uint32_t word;
    asm("ld.global.nc.b32 %0, [%1];" : "=r"(word) : "l"(&value));
    return std::bit_cast<T>(word);
  }
#endif
  return value;
}

/// One plane a channel. A plane has fewer than 2³¹ voxels: larger volumes are tiled.
template <class T>
struct View {
  using Value = std::remove_const_t<T>;
  T* data = nullptr;
  Int3 size;

  VM_INLINE View plane(int channel) const { return {data + channel * count(size), size}; }
  VM_INLINE T& operator()(Int3 at, int channel = 0) const {
    return plane(channel).data[(at.z * size.y + at.y) * size.x + at.x];
  }
  VM_INLINE bool contains(Int3 at) const {
    return (unsigned(at.x) < unsigned(size.x)) & (unsigned(at.y) < unsigned(size.y)) &
           (unsigned(at.z) < unsigned(size.z));
  }

  /// The value at the voxel nearest to `at`.
  VM_INLINE Value nearest(Int3 at, int channel = 0) const { return near(at, at, channel); }
  /// Likewise, for a stage that runs at `origin` and reads within its reach.
  template <class Voxel>
  VM_INLINE Value near(Voxel /*origin*/, Int3 at, int channel = 0) const {
    if constexpr (!std::is_same_v<Voxel, InnerVoxel>) at.x = clamped(at.x, 0, size.x - 1);
    return load_input((*this)({at.x, clamped(at.y, 0, size.y - 1), clamped(at.z, 0, size.z - 1)}, channel));
  }

  /// Three channels, from `first`, as a vector.
  VM_INLINE Vec3<Value> vector(Int3 at, int first = 0) const {
    return {(*this)(at, first), (*this)(at, first + 1), (*this)(at, first + 2)};
  }
  template <class Voxel>
  VM_INLINE Vec3<Value> vector_near(Voxel origin, Int3 at) const {
    return {near(origin, at, 0), near(origin, at, 1), near(origin, at, 2)};
  }
  VM_INLINE void set_vector(Int3 at, Vec3<Value> value, int first = 0) const {
    (*this)(at, first) = value.x;
    (*this)(at, first + 1) = value.y;
    (*this)(at, first + 2) = value.z;
  }
};

/// A stage that treats all channels alike runs over them as further slices. This finds the channel and the voxel.
template <class Voxel>
VM_INLINE int take_channel(Voxel& at, Int3 size) {
  const int channel = int(unsigned(at.z) / unsigned(size.z));
  at.z -= channel * size.z;
  return channel;
}

using FloatsIn = View<const float>;
using FloatsOut = View<float>;

/// Member `index` (0 to 7) of the 2×2×2 cell of voxels below a voxel of the next coarser grid.
VM_INLINE constexpr Int3 cell_member(Int3 cell, int index) {
  return cell * 2 + Int3{index & 1, index >> 1 & 1, index >> 2};
}

/// The step to face neighbour `index`: -x, +x, -y, +y, -z, +z.
VM_INLINE constexpr Int3 face_step(int index) { return Int3::unit(index / 2) * (index % 2 * 2 - 1); }

}  // namespace volmatch
