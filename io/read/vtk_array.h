// One binary array of a VTK XML file: raw or in base64, and plain or in compressed blocks.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "io/read/decompress.h"

namespace volmatch::io {

/// How a file stores all of its arrays.
struct VtkStorage {
  std::filesystem::path file;
  bool has_long_counts = false, swap_bytes = false;
  Compression compression = Compression::kNone;
};

/// The bytes that start at some place in a file.
struct VtkStream {
  std::int64_t start = 0;
  bool is_base64 = false;
};

class VtkArray {
 public:
  /// Reads the counts that come before the values, and refuses them if the file cannot hold so much.
  VtkArray(const VtkStorage& storage, VtkStream stream);

  std::int64_t bytes() const { return bytes_; }
  /// How many of them are compressed together, or 0.
  std::int64_t block_bytes() const { return block_bytes_; }
  /// Where they start in the file, if they lie there as they are.
  std::optional<std::int64_t> raw_offset() const;
  /// The values' bytes from `first` on, in the file's byte order.
  void read(std::int64_t first, std::span<std::byte> target) const;

 private:
  std::int64_t stream_capacity() const;
  void read_stream(std::int64_t first, std::span<std::byte> target) const;
  std::vector<std::int64_t> read_counts(std::int64_t first, std::int64_t number) const;
  /// Returns where the values start in the stream.
  std::int64_t pass_counts(std::int64_t number);

  VtkStorage storage_;
  VtkStream stream_;
  std::int64_t bytes_ = 0, block_bytes_ = 0;
  /// Where in the stream each block starts, and the last one ends. Plain values have only a start.
  std::vector<std::int64_t> blocks_;
};

}  // namespace volmatch::io
