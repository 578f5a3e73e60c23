#include "io/write/parallel_deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <zlib.h>

#include <memory>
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
  const auto* input = reinterpret_cast<const std::uint8_t*>(plain.data());
  // What does not shrink is stored, with five more bytes for each 64 KiB.
  DeflatedPiece piece{
      std::vector<std::byte>(plain.size() + plain.size() / 1024 + 64),
      wrapper == Wrapper::kGzip ? crc32_gzip_refl(0, input, plain.size()) : isal_adler32(1, input, plain.size()),
      std::ssize(plain)};
  // Even at its fastest level, zlib can take longer over a field than the registration does.
  const auto stream = std::make_unique<isal_zstream>();
  std::vector<std::uint8_t> tables(ISAL_DEF_LVL1_DEFAULT);
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = tables.data();
  stream->level_buf_size = std::uint32_t(tables.size());
  stream->flush = FULL_FLUSH;
  stream->next_in = const_cast<std::uint8_t*>(input);
  stream->avail_in = std::uint32_t(plain.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(piece.bytes.data());
  stream->avail_out = std::uint32_t(piece.bytes.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::logic_error("a piece could not be compressed");
  piece.bytes.resize(stream->total_out);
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
