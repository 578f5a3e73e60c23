// Voxels in host memory that belong to someone else.
#pragma once

#include <cstddef>

#include "core/geometry/grid.h"
#include "core/pixel_type.h"

namespace volmatch {

struct ArrayRef {
  std::byte* data = nullptr;
  PixelType type = PixelType::kFloat32;
  Int3 size;
  Vec3<std::int64_t> strides;  ///< In bytes, and of either sign.

  /// With x running fastest and no gaps.
  static ArrayRef packed(const void* data, PixelType type, Int3 size);

  std::size_t bytes() const { return count(size) * size_of(type); }
  std::byte* address(Int3 at) const { return data + dot(at.as<std::int64_t>(), strides); }
  double operator()(Int3 at) const {
    return visit_type(type, [&]<class T>(T) { return double(*reinterpret_cast<const T*>(address(at))); });
  }
  ArrayRef cropped(const Box& box) const { return {address(box.first), type, box.size, strides}; }

  /// Copies a piece of the packed array, which starts `first` bytes in, out of this one. On all threads.
  void gather(std::byte* piece, std::size_t first, std::size_t piece_bytes) const;
  /// The other way.
  void scatter(const std::byte* piece, std::size_t first, std::size_t piece_bytes) const;
};

}  // namespace volmatch
