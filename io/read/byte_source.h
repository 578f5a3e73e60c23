// Bytes from a file, plain or deflated, that never come up short in silence.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct inflate_state;

namespace volmatch::io {

/// The most that deflate can shrink anything.
constexpr std::int64_t kMaxDeflateRatio = 1032;

/// Up to `count` bytes from the start of a file, as stored.
std::string first_bytes(const std::filesystem::path& path, std::size_t count);

/// All of the deflate stream at `offset`, which has neither a header nor a checksum.
std::string inflate_bare_stream(const std::filesystem::path& path, std::int64_t offset);

class ByteSource {
 public:
  /// If `deflated`, a gzip or zlib stream starts at `offset`.
  ByteSource(const std::filesystem::path& path, std::int64_t offset, bool deflated);
  ~ByteSource();

  void read(std::span<std::byte> target);
  void skip(std::int64_t bytes);
  /// Of plain bytes: fills `target` with rows of `row_bytes`, whose starts lie `stride` apart from `first` bytes on. It
  /// does not move on.
  void read_rows(std::int64_t first, std::int64_t row_bytes, std::int64_t stride, std::span<std::byte> target) const;
  /// Reads a deflated stream to its end, where the checksum is.
  void verify();

 private:
  friend std::string inflate_bare_stream(const std::filesystem::path& path, std::int64_t offset);

  void read_plain(std::span<std::byte> target, std::int64_t offset) const;
  std::size_t inflate_some(std::span<std::byte> target);
  bool is_at_stream_end() const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::int64_t offset_;
  std::int64_t file_size_;
  /// Null for plain bytes. ISA-L inflates about three times as fast as zlib.
  std::unique_ptr<inflate_state> stream_;
  std::vector<std::byte> input_;
};

}  // namespace volmatch::io
