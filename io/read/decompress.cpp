#include "io/read/decompress.h"

#include <blosc.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

bool inflate_exactly(std::span<const std::byte> packed, std::span<std::byte> target) {
  const auto stream = std::make_unique<inflate_state>();
  isal_inflate_init(stream.get());
  stream->crc_flag = packed[0] == std::byte{0x1f} ? ISAL_GZIP : ISAL_ZLIB;
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(packed.data()));
  stream->avail_in = packed.size();
  stream->next_out = reinterpret_cast<std::uint8_t*>(target.data());
  stream->avail_out = target.size();
  return isal_inflate(stream.get()) == ISAL_DECOMP_OK && stream->block_state == ISAL_BLOCK_FINISH &&
         stream->avail_out == 0;
}

bool unpack_exactly(Compression compression, std::span<const std::byte> packed, std::span<std::byte> target) {
  std::size_t stated = 0;
  switch (compression) {
    case Compression::kDeflate:
      return inflate_exactly(packed, target);
    case Compression::kLz4:
      return LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()), reinterpret_cast<char*>(target.data()),
                                 int(packed.size()), int(target.size())) == std::ssize(target);
    case Compression::kZstd:
      return ZSTD_decompress(target.data(), target.size(), packed.data(), packed.size()) == target.size();
    case Compression::kBlosc:
      return blosc_cbuffer_validate(packed.data(), packed.size(), &stated) == 0 && stated == target.size() &&
             blosc_decompress_ctx(packed.data(), target.data(), target.size(), 1) == std::ssize(target);
    default:
      if (packed.size() == target.size()) std::ranges::copy(packed, target.begin());
      return packed.size() == target.size();
  }
}

}  // namespace

void decompress(Compression compression, std::span<const std::byte> packed, std::span<std::byte> target) {
  const bool has_valid_sizes =
      !packed.empty() && std::max(packed.size(), target.size()) <= std::numeric_limits<int>::max();
  if (!has_valid_sizes || !unpack_exactly(compression, packed, target))
    refuse_damaged("a block of its data is truncated or corrupt");
}

}  // namespace volmatch::io
