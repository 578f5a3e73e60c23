#include "io/read/byte_source.h"

#include <isa-l/igzip_lib.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "core/available_memory.h"
#include "core/geometry/vector.h"
#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

constexpr std::size_t kPlainPiece = std::size_t{4} << 20;
constexpr std::size_t kDeflatedPiece = std::size_t{256} << 10;
constexpr std::byte kGzipStart{0x1f};

[[noreturn]] void refuse_truncated() { refuse_damaged("it is truncated: the data end early"); }

[[noreturn]] void throw_read_error(const std::filesystem::path& path = {}) {
  throw std::filesystem::filesystem_error("read", path, std::error_code(errno, std::generic_category()));
}

std::unique_ptr<std::FILE, int (*)(std::FILE*)> open_file(const std::filesystem::path& path) {
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  if (!file) throw_read_error(path);
  return {file, std::fclose};
}

}  // namespace

std::string first_bytes(const std::filesystem::path& path, std::size_t count) {
  std::string bytes(std::min<std::size_t>(count, std::filesystem::file_size(path)), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), open_file(path).get()));
  return bytes;
}

std::string inflate_bare_stream(const std::filesystem::path& path, std::int64_t offset) {
  ByteSource source(path, offset, true);
  source.stream_->crc_flag = ISAL_DEFLATE;
  std::string bytes;
  std::size_t size = 0;
  while (!source.is_at_stream_end()) {
    if (size == bytes.size()) {
      require_host_memory(std::int64_t(2 * size), "inflating " + path.string());
      bytes.resize(std::max(2 * size, kDeflatedPiece));
    }
    size += source.inflate_some(std::as_writable_bytes(std::span(bytes)).subspan(size));
  }
  bytes.resize(size);
  return bytes;
}

ByteSource::ByteSource(const std::filesystem::path& path, std::int64_t offset, bool deflated)
    : file_(open_file(path)), offset_(offset), file_size_(std::filesystem::file_size(path)) {
  if (!deflated) return;
  std::byte first{};
  read_plain({&first, 1}, offset);
  stream_ = std::make_unique<inflate_state>();
  isal_inflate_init(stream_.get());
  stream_->crc_flag = first == kGzipStart ? ISAL_GZIP : ISAL_ZLIB;
}

ByteSource::~ByteSource() = default;

bool ByteSource::is_at_stream_end() const { return stream_->block_state == ISAL_BLOCK_FINISH; }

void ByteSource::read(std::span<std::byte> target) {
  if (stream_) {
    while (!target.empty()) target = target.subspan(inflate_some(target));
    return;
  }
  tbb::parallel_for(std::size_t{0}, target.size(), kPlainPiece, [&](std::size_t first) {
    read_plain(target.subspan(first, std::min(kPlainPiece, target.size() - first)), offset_ + std::int64_t(first));
  });
  offset_ += std::ssize(target);
}

void ByteSource::skip(std::int64_t bytes) {
  if (!stream_) {
    offset_ += bytes;
    return;
  }
  std::vector<std::byte> unused(std::min<std::size_t>(bytes, kDeflatedPiece));
  for (; bytes > 0; bytes -= std::ssize(unused)) read(std::span(unused).first(std::min(bytes, std::ssize(unused))));
}

void ByteSource::read_rows(std::int64_t first, std::int64_t row_bytes, std::int64_t stride,
                           std::span<std::byte> target) const {
  // A call costs as much as copying this.
  constexpr std::int64_t kLongestGap = 4096;
  if (row_bytes == stride) return read_plain(target, offset_ + first);
  const std::int64_t rows = std::ssize(target) / row_bytes;
  const std::int64_t together = stride - row_bytes > kLongestGap ? 1 : divide_up<std::int64_t>(kDeflatedPiece, stride);
  std::vector<std::byte> stretch;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (row % together == 0) {
      stretch.resize((std::min(together, rows - row) - 1) * stride + row_bytes);
      read_plain(stretch, offset_ + first + row * stride);
    }
    std::copy_n(&stretch[row % together * stride], row_bytes, &target[row * row_bytes]);
  }
}

void ByteSource::verify() {
  std::vector<std::byte> unused(stream_ ? kDeflatedPiece : 0);
  while (stream_ && !is_at_stream_end()) inflate_some(unused);
}

void ByteSource::read_plain(std::span<std::byte> target, std::int64_t offset) const {
  while (!target.empty()) {
    const ssize_t got = pread(fileno(file_.get()), target.data(), target.size(), offset);
    if (got < 0) throw_read_error();
    if (got == 0) refuse_truncated();
    target = target.subspan(got);
    offset += got;
  }
}

std::size_t ByteSource::inflate_some(std::span<std::byte> target) {
  inflate_state& stream = *stream_;
  // Parallel compressors write several gzip members in a row.
  if (is_at_stream_end()) isal_inflate_reset(&stream);
  // A member's header must come in one piece, so the input is topped up before it runs out.
  if (stream.avail_in < kDeflatedPiece / 2 && offset_ < file_size_) {
    offset_ -= stream.avail_in;
    input_.resize(std::min<std::int64_t>(file_size_ - offset_, kDeflatedPiece));
    read_plain(input_, offset_);
    offset_ += std::ssize(input_);
    stream.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
    stream.avail_in = input_.size();
  }
  const std::uint32_t given = stream.avail_in;
  const std::uint32_t room = std::min(target.size(), std::size_t{1} << 30);
  stream.next_out = reinterpret_cast<std::uint8_t*>(target.data());
  stream.avail_out = room;
  if (isal_inflate(&stream) != ISAL_DECOMP_OK) refuse_damaged("its compressed data are corrupt or fail their checksum");
  if (stream.avail_out == room && stream.avail_in == given && !is_at_stream_end()) refuse_truncated();
  return room - stream.avail_out;
}

}  // namespace volmatch::io
