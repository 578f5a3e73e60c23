#include "io/write/parallel_deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#define ZLIB_CONST
#include <zlib.h>

#include <stdexcept>

#include "io/write/huffman_blocks.h"
#include "io/write/pieces_in_order.h"

namespace volmatch::io {
namespace {

using namespace std::string_view_literals;

/// Like `huffman_blocks`, but with the search for repeats.
std::span<const std::byte> zlib_blocks(std::span<const std::byte> plain, std::vector<std::byte>& buffer) {
  constexpr std::size_t kFlushBytes = 64;
  buffer.resize(std::max(buffer.size(), compressBound(plain.size()) + kFlushBytes));
  z_stream stream{};
  // Higher levels take several times as long, and gain a few percent on voxels. ISA-L is faster, but its
  // bytes differ from run to run.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
  stream.avail_in = uInt(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = uInt(buffer.size());
  deflate(&stream, Z_SYNC_FLUSH);
  deflateEnd(&stream);
  if (stream.avail_out == 0) throw std::logic_error("a compressed piece outgrew its bound");
  return std::span(buffer).first(stream.total_out);
}

struct DeflatedPiece {
  /// Raw deflate blocks that end on a byte boundary, so that pieces can simply be joined.
  std::span<const std::byte> bytes;
  uLong checksum = 0;
  z_off_t plain_size = 0;
  std::vector<std::byte> scratch, buffer;
};

std::string little_endian(std::uint32_t value) {
  return {char(value), char(value >> 8), char(value >> 16), char(value >> 24)};
}

/// Joins pieces into one stream.
class Stream {
 public:
  Stream(PendingFile& file, Wrapper wrapper) : file_(file), gzip_(wrapper == Wrapper::kGzip), checksum_(gzip_ ? 0 : 1) {
    file.append(gzip_ ? "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv : "\x78\x01"sv);
  }

  void append(const DeflatedPiece& piece) {
    file_.append(piece.bytes);
    checksum_ = (gzip_ ? crc32_combine : adler32_combine)(checksum_, piece.checksum, piece.plain_size);
    plain_size_ += piece.plain_size;
  }

  void finish() {
    constexpr std::string_view kEmptyFinalBlock = "\x03\0"sv;
    file_.append(kEmptyFinalBlock);
    const std::string sum = little_endian(checksum_);
    file_.append(gzip_ ? sum + little_endian(plain_size_) : std::string(sum.rbegin(), sum.rend()));
  }

 private:
  PendingFile& file_;
  bool gzip_;
  uLong checksum_;
  std::int64_t plain_size_ = 0;
};

/// `write` gets the pieces in order.
void deflate_pieces(Wrapper wrapper, std::int64_t pieces, const PieceSource& source,
                    const std::function<void(const DeflatedPiece&)>& write) {
  const auto compress = [&](std::int64_t index, DeflatedPiece& piece) {
    const std::span<const std::byte> plain = source(index, piece.scratch);
    const auto* first = reinterpret_cast<const unsigned char*>(plain.data());
    piece.checksum =
        wrapper == Wrapper::kGzip ? crc32_gzip_refl(0, first, plain.size()) : isal_adler32(1, first, plain.size());
    piece.plain_size = std::ssize(plain);
    piece.bytes = (has_repeats(plain) ? zlib_blocks : huffman_blocks)(plain, piece.buffer);
  };
  write_pieces_in_order<DeflatedPiece>(pieces, compress, write);
}

}  // namespace

void append_deflated(PendingFile& file, Wrapper wrapper, std::int64_t pieces, const PieceSource& source) {
  Stream stream(file, wrapper);
  deflate_pieces(wrapper, pieces, source, [&](const DeflatedPiece& piece) { stream.append(piece); });
  stream.finish();
}

std::vector<std::int64_t> append_zlib_blocks(PendingFile& file, std::int64_t pieces, const PieceSource& source) {
  std::vector<std::int64_t> sizes;
  deflate_pieces(Wrapper::kZlib, pieces, source, [&](const DeflatedPiece& piece) {
    const std::int64_t start = file.size();
    Stream stream(file, Wrapper::kZlib);
    stream.append(piece);
    stream.finish();
    sizes.push_back(file.size() - start);
  });
  return sizes;
}

}  // namespace volmatch::io
