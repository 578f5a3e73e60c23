// The pages of one TIFF file, through libtiff.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/geometry/grid.h"
#include "core/pixel_type.h"

struct tiff;

namespace volmatch::io {

struct TiffPage {
  /// Its place in the file, thumbnails counted, and its offset.
  std::int64_t number = 0;
  std::uint64_t directory = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  PixelType type = PixelType::kUint8;

  std::int64_t bytes() const { return std::int64_t{width} * height * size_of(type); }
};

/// What the first page says.
struct TiffTags {
  std::string description;
  std::uint32_t width = 0, height = 0;
  /// Pixels a unit, or 0.
  std::array<double, 2> resolution{};
  bool is_per_centimetre = false;
  PixelType type = PixelType::kUint8;
  bool white_is_zero = false;
  /// Where its pixels start, if they are not compressed or tiled.
  std::optional<std::int64_t> plain_data_offset{};
  bool is_byte_swapped = false;
};

/// Refuses what it cannot read. One object serves one thread.
class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path);

  /// Call it before `pages` or `decode` moves on.
  TiffTags tags() const;

  /// Every page but thumbnails, checked against the size of the file.
  std::vector<TiffPage> pages();
  /// The columns and rows of `box`. Only the strips or tiles that hold them are read.
  void decode(const TiffPage& page, const Box& box, std::span<std::byte> target);

 private:
  template <class T>
  T tag(std::uint32_t number, T otherwise) const;
  TiffPage current_page(std::int64_t number) const;
  bool is_plain() const;
  void verify_checksum(std::uint32_t block, std::span<std::byte> scratch);
  void read_plain_strips(const TiffPage& page, const Box& box, std::span<std::byte> target);
  void decode_blocks(const TiffPage& page, const Box& box, std::span<std::byte> target);

  std::int64_t file_size_;
  std::unique_ptr<tiff, void (*)(tiff*)> handle_;
};

}  // namespace volmatch::io
