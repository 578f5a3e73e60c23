// Unpacks a block of known size, such as a chunk of Zarr or of a VTK array.
#pragma once

#include <span>

namespace volmatch::io {

enum class Compression {
  kNone,
  kDeflate,  ///< As a zlib or a gzip stream.
  kLz4,      ///< A bare block.
  kZstd,
  kBlosc,
};

/// Refuses `packed` unless it holds exactly as many bytes as `target`, which are under 2 GiB.
void decompress(Compression compression, std::span<const std::byte> packed, std::span<std::byte> target);

}  // namespace volmatch::io
