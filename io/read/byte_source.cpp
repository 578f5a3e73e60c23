#include "io/read/byte_source.h"

#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "io/read/refusal.h"

namespace volmatch::io {
namespace {

constexpr std::size_t kPlainPiece = std::size_t{4} << 20;
constexpr std::size_t kDeflatedPiece = std::size_t{256} << 10;
constexpr int kGzipOrZlib = MAX_WBITS + 32;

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

ByteSource::ByteSource(const std::filesystem::path& path, std::int64_t offset, bool deflated)
    : file_(open_file(path)), offset_(offset), file_size_(std::filesystem::file_size(path)), deflated_(deflated) {
  if (deflated_ && inflateInit2(&stream_, kGzipOrZlib) != Z_OK) throw std::bad_alloc();
}

ByteSource::~ByteSource() { inflateEnd(&stream_); }

void ByteSource::read(std::span<std::byte> target) {
  if (deflated_) {
    while (!target.empty()) target = target.subspan(inflate_some(target));
    return;
  }
  tbb::parallel_for(std::size_t{0}, target.size(), kPlainPiece, [&](std::size_t first) {
    read_plain(target.subspan(first, std::min(kPlainPiece, target.size() - first)), offset_ + std::int64_t(first));
  });
  offset_ += std::ssize(target);
}

void ByteSource::skip(std::int64_t bytes) {
  std::vector<std::byte> unused(std::min<std::size_t>(bytes, kDeflatedPiece));
  for (; bytes > 0; bytes -= std::ssize(unused)) read(std::span(unused).first(std::min(bytes, std::ssize(unused))));
}

void ByteSource::verify() {
  std::byte unused[4096];
  while (deflated_ && !at_stream_end_) inflate_some(unused);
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
  // Parallel compressors write several gzip members in a row.
  if (at_stream_end_) inflateReset(&stream_);
  if (stream_.avail_in == 0) {
    input_.resize(std::clamp<std::int64_t>(file_size_ - offset_, 0, kDeflatedPiece));
    read_plain(input_, offset_);
    offset_ += std::ssize(input_);
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = uInt(input_.size());
  }
  const auto room = uInt(std::min(target.size(), std::size_t{1} << 30));
  stream_.next_out = reinterpret_cast<Bytef*>(target.data());
  stream_.avail_out = room;
  const int status = inflate(&stream_, Z_NO_FLUSH);
  if (status == Z_BUF_ERROR) refuse_truncated();
  at_stream_end_ = status == Z_STREAM_END;
  if (status != Z_OK && !at_stream_end_) {
    refuse_damaged(fmt::format("its compressed data are corrupt or fail their checksum ({})",
                               stream_.msg ? stream_.msg : zError(status)));
  }
  return room - stream_.avail_out;
}

}  // namespace volmatch::io
