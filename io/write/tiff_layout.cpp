#include "io/write/tiff_layout.h"

#include <tiff.h>

#include <bit>
#include <limits>

namespace volmatch::io {
namespace {

template <class... Numbers>
std::string bytes_of(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) + ...);
}

/// ImageJ takes both halves of a fraction as signed.
std::string pixels_per_unit(double spacing) {
  const double denominator = std::floor(2e9 / std::max(1 / spacing, 1.0));
  return bytes_of(std::uint32_t(std::round(denominator / spacing)), std::uint32_t(denominator));
}

/// The file is its header, the resolution, the description, the first directory, all pixels, and the other directories.
class Layout {
 public:
  Layout(const OutputVoxels& voxels, const TiffStyle& style)
      : voxels_(voxels), style_(style), pages_(std::int64_t{voxels.grid().size.z} * voxels.shape().volumes()) {
    measure();
    if (offset_of_directory(pages_) <= std::numeric_limits<std::uint32_t>::max()) return;
    // Offsets have 32 bits. Past that, ImageJ too writes only the first directory.
    style.is_for_imagej ? void(pages_ = 1) : void(is_big_ = true);
    measure();
  }

  std::string before_pixels() const {
    std::string bytes = std::endian::native == std::endian::big ? "MM" : "II";
    bytes += is_big_ ? bytes_of(std::uint16_t{TIFF_VERSION_BIG}, std::uint16_t{8}, std::uint16_t{0})
                     : bytes_of(std::uint16_t{TIFF_VERSION_CLASSIC});
    bytes += word(first_directory_);
    if (style_.is_for_imagej)
      bytes += pixels_per_unit(voxels_.grid().spacing().x) + pixels_per_unit(voxels_.grid().spacing().y);
    bytes += style_.description;
    bytes.resize(first_directory_, '\0');
    return bytes + directory(0);
  }

  std::string after_pixels() const {
    std::string bytes(voxels_.bytes() % 2, '\0');
    for (std::int64_t page = 1; page < pages_; ++page) bytes += directory(page);
    return bytes;
  }

 private:
  static constexpr std::int64_t kResolution = 8, kFractionBytes = 8;

  void measure() {
    description_ = is_big_ ? 16 : kResolution + (style_.is_for_imagej ? 2 * kFractionBytes : 0);
    // The text ends in a zero, and a directory starts at an even offset.
    first_directory_ = (description_ + std::ssize(style_.description) + 2) / 2 * 2;
    pixels_ = first_directory_ + std::ssize(directory(0));
    later_directory_bytes_ = std::ssize(directory(1));
  }

  std::string word(std::int64_t number) const { return is_big_ ? bytes_of(number) : bytes_of(std::uint32_t(number)); }

  std::int64_t offset_of_directory(std::int64_t page) const {
    return pixels_ + voxels_.bytes() + voxels_.bytes() % 2 + (page - 1) * later_directory_bytes_;
  }

  int sample_format() const {
    if (!is_integer(voxels_.type())) return SAMPLEFORMAT_IEEEFP;
    const bool is_signed = visit_type(voxels_.type(), []<class T>(T) { return std::is_signed_v<T>; });
    return is_signed && !style_.is_for_imagej ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
  }

  std::string directory(std::int64_t page) const {
    const Int3 size = voxels_.grid().size;
    const std::int64_t page_bytes = std::int64_t{size.x} * size.y * size_of(voxels_.type());
    std::string entries;
    std::int64_t number = 0;
    const auto add = [&](std::uint16_t tag, TIFFDataType type, std::int64_t value, std::int64_t count = 1) {
      std::string field = type == TIFF_SHORT  ? bytes_of(std::uint16_t(value))
                          : type == TIFF_LONG ? bytes_of(std::uint32_t(value))
                                              : word(value);
      field.resize(word(0).size(), '\0');
      entries += bytes_of(tag, std::uint16_t(type)) + word(count) + field;
      ++number;
    };
    add(TIFFTAG_IMAGEWIDTH, TIFF_LONG, size.x);
    add(TIFFTAG_IMAGELENGTH, TIFF_LONG, size.y);
    add(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, std::int64_t{8} * size_of(voxels_.type()));
    add(TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE);
    add(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK);
    if (page == 0) add(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description_, std::ssize(style_.description) + 1);
    add(TIFFTAG_STRIPOFFSETS, is_big_ ? TIFF_LONG8 : TIFF_LONG, pixels_ + page * page_bytes);
    add(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1);
    add(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, size.y);
    add(TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, page_bytes);
    if (style_.is_for_imagej) {
      add(TIFFTAG_XRESOLUTION, TIFF_RATIONAL, kResolution);
      add(TIFFTAG_YRESOLUTION, TIFF_RATIONAL, kResolution + kFractionBytes);
      add(TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, RESUNIT_NONE);
    }
    add(TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, sample_format());
    return (is_big_ ? bytes_of(number) : bytes_of(std::uint16_t(number))) + entries +
           word(page + 1 < pages_ ? offset_of_directory(page + 1) : 0);
  }

  const OutputVoxels& voxels_;
  const TiffStyle& style_;
  std::int64_t pages_;
  bool is_big_ = false;
  /// Offsets in the file.
  std::int64_t description_ = 0, first_directory_ = 0, pixels_ = 0;
  std::int64_t later_directory_bytes_ = 0;
};

}  // namespace

PlainFrame tiff_frame(const OutputVoxels& voxels, const TiffStyle& style) {
  const Layout layout(voxels, style);
  return {layout.before_pixels(), layout.after_pixels(), /*is_interleaved=*/false};
}

std::optional<std::string> tiff_obstacle(const Grid& grid, PixelType type) {
  if (grid.largest_offset({Mat3<double>::diagonal(grid.spacing())}) > 0.01)
    return "a TIFF cannot hold this grid's origin and directions";
  if (grid.size.z == 1 || std::int64_t{grid.size.x} * grid.size.y * size_of(type) >> 31 != 0)
    return "a TIFF stack cannot hold this size";
  return std::nullopt;
}

}  // namespace volmatch::io
