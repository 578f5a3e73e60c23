// The pages of one TIFF file, through libtiff.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/pixel_type.h"

struct tiff;

namespace volmatch::io {

struct TiffPage {
  std::uint64_t directory = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  PixelType type = PixelType::kUint8;

  std::int64_t bytes() const { return std::int64_t{width} * height * size_of(type); }
};

/// Refuses what it cannot read. One object serves one thread.
class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path);

  /// These describe the first page, until `pages` or `decode` moves on.
  std::string description() const;
  std::array<double, 2> resolution() const;
  /// Where its pixels start, if they are not compressed or tiled.
  std::optional<std::int64_t> plain_data_offset() const;
  bool is_byte_swapped() const;

  /// Every page but thumbnails, checked against the size of the file.
  std::vector<TiffPage> pages();
  void decode(const TiffPage& page, std::span<std::byte> target);

 private:
  template <class T>
  T tag(std::uint32_t number, T otherwise) const;
  TiffPage current_page() const;
  void verify_checksums();
  void decode_blocks(const TiffPage& page, std::span<std::byte> target);

  std::int64_t file_size_;
  std::unique_ptr<tiff, void (*)(tiff*)> handle_;
};

}  // namespace volmatch::io
