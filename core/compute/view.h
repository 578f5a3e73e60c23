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

/// A voxel near just one end of its row. Its reads run over that end and are then replaced, so they vectorise too.
struct EndVoxel : Int3 {
  bool is_at_start;
};
/// How far such a read may lie outside an image. The CPU's executor keeps that much readable.
constexpr std::size_t kOverrunBytes = 256;

/// Has no branch, which the compiler would move the loads into.
template <class T>
VM_INLINE T select_bits(bool takes_first, T first, T second) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t,
                                  std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>;
  const auto mask = Bits(-Bits(takes_first));
  return std::bit_cast<T>(Bits((std::bit_cast<Bits>(first) & mask) | (std::bit_cast<Bits>(second) & ~mask)));
}

/// nvcc would otherwise merge the sums that lead to an address with those that follow, and do them all in 64 bits. It
/// does not unroll a loop around this, so it is for stencils.
template <class T>
VM_INLINE T* settled(T* address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// Tells a GPU that no store changes an input, so that a thread's voxels share their loads. An aligned struct comes in
/// wide loads, which nvcc would split into its members.
template <class T>
VM_INLINE std::remove_const_t<T> load_input(T& value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_const_v<T> && alignof(T) >= 4) {
    struct {
      std::uint32_t words[sizeof(T) / 4];
    } copy;
    VM_UNROLL
    for (int first = 0; first < int(sizeof(T)); first += lesser(int(alignof(T)), 16)) {
      std::uint32_t* to = copy.words + first / 4;
      const char* from = reinterpret_cast<const char*>(&value) + first;
      if constexpr (alignof(T) == 4) {
        asm("ld.global.nc.b32 %0, [%1];" : "=r"(to[0]) : "l"(from));
      } else if constexpr (alignof(T) == 8) {
        asm("ld.global.nc.v2.b32 {%0, %1}, [%2];" : "=r"(to[0]), "=r"(to[1]) : "l"(from));
      } else {
        asm("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];"
            : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
            : "l"(from));
      }
    }
    return std::bit_cast<T>(copy);
  }
#endif
  return value;
}

/// One plane a channel, and on a GPU in its global memory. A plane has fewer than 2³¹ voxels: larger volumes are tiled.
template <class T>
struct View {
  using Value = std::remove_const_t<T>;
  T* data = nullptr;
  Int3 size;
  int plane_voxels = size.x * size.y * size.z;  ///< A slab holds fewer.

  VM_INLINE View plane(int channel) const {
    return {data + std::ptrdiff_t{channel} * plane_voxels, size, plane_voxels};
  }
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
  VM_INLINE Value near([[maybe_unused]] Voxel origin, Int3 at, int channel = 0) const {
    const View own{sizeof(T) < 4 ? plane(channel).data : settled(plane(channel).data), size};
    const auto in_row = [&](int x) {
      return load_input(own({x, clamped(at.y, 0, size.y - 1), clamped(at.z, 0, size.z - 1)}));
    };
    if constexpr (std::is_same_v<Voxel, InnerVoxel>) {
      return in_row(at.x);
    } else if constexpr (std::is_same_v<Voxel, EndVoxel>) {
      // The compiler can tell the first, and then leaves the second load out.
      const bool is_inside = (at.x == origin.x) | (unsigned(at.x) < unsigned(size.x));
      return select_bits(is_inside, in_row(at.x), in_row(origin.is_at_start ? 0 : size.x - 1));
    } else {
      return in_row(clamped(at.x, 0, size.x - 1));
    }
  }

  /// Asks a CPU's cache for some channels of 16 voxels, which need not exist.
  VM_INLINE void prefetch([[maybe_unused]] Int3 first, [[maybe_unused]] int channels = 1) const {
#ifndef __CUDA_ARCH__
    VM_UNROLL
    for (int channel = 0; channel < channels; ++channel) __builtin_prefetch(&(*this)(first, channel), 0, 2);
#endif
  }
  /// Likewise for the members of 16 cells and their neighbours, as far as the row of cells before has not read them.
  VM_INLINE void prefetch_members(Int3 cell, int channels = 1) const {
    VM_UNROLL
    for (int z = -1; z < 3; ++z) {
      VM_UNROLL
      for (int part = 0; part < 4; ++part) prefetch(cell * 2 + Int3{part % 2 * 16, part / 2 + 1, z}, channels);
    }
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
