// One array in the appended raw data of a VTK XML file.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace volmatch::io {

/// How a file stores all of its arrays.
struct VtkStorage {
  std::filesystem::path file;
  /// Where the arrays' offsets count from.
  std::int64_t start = 0;
  bool has_long_counts = false, swap_bytes = false, deflated = false;
};

class VtkArray {
 public:
  /// Reads the counts that come before the values, and refuses them if the file cannot hold so much.
  VtkArray(const VtkStorage& storage, std::int64_t offset);

  std::int64_t bytes() const { return bytes_; }
  /// Each block is a zlib stream of so many bytes. Plain values are one block.
  std::int64_t block_bytes() const { return block_bytes_; }
  std::int64_t first_block() const { return blocks_[0]; }
  /// The values' bytes from `first` on, in the file's byte order.
  void read(std::int64_t first, std::span<std::byte> target) const;

 private:
  VtkStorage storage_;
  std::int64_t bytes_ = 0, block_bytes_ = 0;
  /// Where each starts in the file.
  std::vector<std::int64_t> blocks_;
};

}  // namespace volmatch::io
