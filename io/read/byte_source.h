// Bytes from a file, plain or deflated, that never come up short in silence.
#pragma once

#include <zlib.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace volmatch::io {

/// The most that deflate can shrink anything.
constexpr std::int64_t kMaxDeflateRatio = 1032;

/// Up to `count` bytes from the start of a file, as stored.
std::string first_bytes(const std::filesystem::path& path, std::size_t count);

class ByteSource {
 public:
  /// If `deflated`, a gzip or zlib stream starts at `offset`.
  ByteSource(const std::filesystem::path& path, std::int64_t offset, bool deflated);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource();

  void read(std::span<std::byte> target);
  void skip(std::int64_t bytes);
  /// Reads a deflated stream to its end, where the checksum is.
  void verify();

 private:
  void read_plain(std::span<std::byte> target, std::int64_t offset) const;
  std::size_t inflate_some(std::span<std::byte> target);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::int64_t offset_;
  std::int64_t file_size_;
  bool deflated_;
  bool at_stream_end_ = false;
  z_stream stream_{};
  std::vector<std::byte> input_;
};

}  // namespace volmatch::io
