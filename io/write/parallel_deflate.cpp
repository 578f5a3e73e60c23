#include "io/write/parallel_deflate.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <stdexcept>

namespace volmatch::io {
namespace {

using namespace std::string_view_literals;

struct DeflatedPiece {
  std::vector<std::byte> bytes;
  uLong checksum = 0;
  z_off_t plain_size = 0;
};

/// Raw deflate blocks that end on a byte boundary, so that pieces can simply be joined.
DeflatedPiece deflate_piece(std::span<const std::byte> plain, Wrapper wrapper) {
  constexpr uInt kFlushBytes = 64, kTrialBytes = 1 << 15;
  z_stream stream{};
  // Higher levels take several times as long, and gain a few percent on voxels. ISA-L is faster, but its
  // bytes differ from run to run.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
  stream.avail_in = uInt(plain.size());
  DeflatedPiece piece{std::vector<std::byte>(deflateBound(&stream, plain.size()) + kFlushBytes),
                      wrapper == Wrapper::kGzip ? crc32(0, stream.next_in, stream.avail_in)
                                                : adler32(1, stream.next_in, stream.avail_in),
                      std::ssize(plain)};
  stream.next_out = reinterpret_cast<Bytef*>(piece.bytes.data());
  stream.avail_out = uInt(piece.bytes.size());
  stream.avail_in = std::min(stream.avail_in, kTrialBytes);
  deflate(&stream, Z_BLOCK);
  // A field's floats hardly repeat, and the search for repeats takes three quarters of the time.
  if (5 * stream.total_out > 4 * stream.total_in) deflateParams(&stream, Z_BEST_SPEED, Z_RLE);
  stream.avail_in = uInt(plain.size() - stream.total_in);
  deflate(&stream, Z_SYNC_FLUSH);
  if (stream.avail_out == 0) throw std::logic_error("a compressed piece outgrew its bound");
  piece.bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return piece;
}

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
  std::int64_t next = 0;
  const auto number = [&](tbb::flow_control& control) {
    if (next == pieces) control.stop();
    return next++;
  };
  const auto compress = [&](std::int64_t index) {
    std::vector<std::byte> scratch;
    return deflate_piece(source(index, scratch), wrapper);
  };
  tbb::parallel_pipeline(std::size_t{2} * tbb::this_task_arena::max_concurrency(),
                         tbb::make_filter<void, std::int64_t>(tbb::filter_mode::serial_in_order, number) &
                             tbb::make_filter<std::int64_t, DeflatedPiece>(tbb::filter_mode::parallel, compress) &
                             tbb::make_filter<DeflatedPiece, void>(tbb::filter_mode::serial_in_order, write));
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
