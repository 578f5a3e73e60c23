#include "core/array_ref.h"

#include <tbb/parallel_for.h>

#include <cstring>

#include "core/host_memory.h"

namespace volmatch {
namespace {

/// `ends(address in the array, offset in the piece)` gives where a stretch goes to, and where it comes from.
template <class Ends>
void copy_runs(const ArrayRef& array, std::size_t first, std::size_t bytes, const Ends& ends) {
  const std::size_t voxel_bytes = size_of(array.type);
  const bool has_packed_rows = array.strides.x == std::int64_t(voxel_bytes);
  const bool has_packed_slices = has_packed_rows && array.strides.y == array.strides.x * array.size.x;
  tbb::parallel_for(std::size_t{0}, bytes, kCopyTask, [&](std::size_t offset) {
    for (const std::size_t end = lesser(offset + kCopyTask, bytes); offset < end;) {
      const Int3 at = voxel_at(std::int64_t((first + offset) / voxel_bytes), array.size);
      const std::size_t rows_after = has_packed_slices ? array.size.y - at.y - 1 : 0;
      const std::size_t run = lesser((array.size.x - at.x + rows_after * array.size.x) * voxel_bytes, end - offset);
      if (has_packed_rows) {
        const auto [to, from] = ends(array.address(at), offset);
        copy_stretch(to, from, run, bytes);
      } else {
        visit_type(array.type, [&]<class T>(T) {
          std::byte* voxel = array.address(at);
          for (std::size_t done = 0; done < run; done += sizeof(T), voxel += array.strides.x) {
            const auto [to, from] = ends(voxel, offset + done);
            std::memcpy(to, from, sizeof(T));
          }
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
  copy_runs(*this, first, piece_bytes,
            [&](std::byte* own, std::size_t offset) { return std::pair(piece + offset, own); });
}

void ArrayRef::scatter(const std::byte* piece, std::size_t first, std::size_t piece_bytes) const {
  copy_runs(*this, first, piece_bytes,
            [&](std::byte* own, std::size_t offset) { return std::pair(own, piece + offset); });
}

}  // namespace volmatch
