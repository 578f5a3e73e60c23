#include "core/array_ref.h"

#include <tbb/parallel_for.h>

#include <cstring>

namespace volmatch {
namespace {

/// Calls `copy(address in the array, offset in the piece, bytes)` for each stretch that has no gap.
template <class Copy>
void for_each_run(const ArrayRef& array, std::size_t first, std::size_t bytes, const Copy& copy) {
  constexpr std::size_t kTask = 256 << 10;
  const std::size_t voxel_bytes = size_of(array.type);
  const bool has_packed_rows = array.strides.x == std::int64_t(voxel_bytes);
  const bool has_packed_slices = has_packed_rows && array.strides.y == array.strides.x * array.size.x;
  tbb::parallel_for(std::size_t{0}, bytes, kTask, [&](std::size_t offset) {
    for (const std::size_t end = lesser(offset + kTask, bytes); offset < end;) {
      const Int3 at = voxel_at(std::int64_t((first + offset) / voxel_bytes), array.size);
      const std::size_t rows_after = has_packed_slices ? array.size.y - at.y - 1 : 0;
      const std::size_t run = lesser((array.size.x - at.x + rows_after * array.size.x) * voxel_bytes, end - offset);
      if (has_packed_rows) {
        copy(array.address(at), offset, run);
      } else {
        visit_type(array.type, [&]<class T>(T) {
          std::byte* voxel = array.address(at);
          for (std::size_t done = 0; done < run; done += sizeof(T), voxel += array.strides.x)
            copy(voxel, offset + done, sizeof(T));
        });
      }
      offset += run;
    }
  });
}

}  // namespace

ArrayRef ArrayRef::packed(const void* data, PixelType type, Int3 size) {
  const std::int64_t bytes = size_of(type);
  return {
      static_cast<std::byte*>(const_cast<void*>(data)), type, size, {bytes, bytes * size.x, bytes * size.x * size.y}};
}

void ArrayRef::gather(std::byte* piece, std::size_t first, std::size_t piece_bytes) const {
  for_each_run(*this, first, piece_bytes, [&](const std::byte* own, std::size_t offset, std::size_t run) {
    std::memcpy(piece + offset, own, run);
  });
}

void ArrayRef::scatter(const std::byte* piece, std::size_t first, std::size_t piece_bytes) const {
  for_each_run(*this, first, piece_bytes,
               [&](std::byte* own, std::size_t offset, std::size_t run) { std::memcpy(own, piece + offset, run); });
}

}  // namespace volmatch
