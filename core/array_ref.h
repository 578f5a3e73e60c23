// Voxels that belong to someone else.
#pragma once

#include <cstddef>

#include "core/geometry/grid.h"
#include "core/pixel_type.h"

namespace volmatch {

class ArrayHolder;

struct ArrayRef {
  std::byte* data = nullptr;
  PixelType type = PixelType::kFloat32;
  Int3 size;
  Vec3<std::int64_t> strides;  ///< In bytes, and of either sign.
  /// Null for host memory. Else only the stages of the holder's executor can read them.
  ArrayHolder* holder = nullptr;

  /// With x running fastest and no gaps.
  static ArrayRef packed(const void* data, PixelType type, Int3 size);

  std::size_t bytes() const { return count(size) * size_of(type); }
  VM_INLINE std::byte* address(Int3 at) const { return data + dot(at.as<std::int64_t>(), strides); }
  VM_INLINE double operator()(Int3 at) const {
    const std::byte* voxel = address(at);
    return visit_type(type, [&](auto zero) { return double(*reinterpret_cast<const decltype(zero)*>(voxel)); });
  }
  ArrayRef cropped(const Box& box) const { return {address(box.first), type, box.size, strides, holder}; }

  /// Copies a piece of the packed array, which starts `first` bytes in, out of this one, which is on the host.
  /// On all threads.
  void gather(std::byte* piece, std::size_t first, std::size_t piece_bytes) const;
  /// The other way.
  void scatter(const std::byte* piece, std::size_t first, std::size_t piece_bytes) const;
};

}  // namespace volmatch
