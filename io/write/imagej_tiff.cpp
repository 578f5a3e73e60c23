#include "io/write/imagej_tiff.h"

#include <fmt/format.h>
#include <tiff.h>

#include <bit>
#include <cstring>
#include <limits>

namespace volmatch::io {
namespace {

template <class... Numbers>
std::string bytes_of(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) + ...);
}

std::string description_of(const OutputVoxels& voxels) {
  const Grid& grid = voxels.grid();
  const SeriesShape& shape = voxels.shape();
  std::string text =
      fmt::format("ImageJ=1.11a\nimages={}\nchannels={}\nslices={}\nframes={}\n",
                  std::int64_t{grid.size.z} * shape.volumes(), shape.channels, grid.size.z, shape.frames);
  if (shape.volumes() > 1) text += "hyperstack=true\nmode=grayscale\n";
  text += fmt::format("unit={}\nspacing={}\n", grid.unit.is_physical() ? grid.unit.name() : "pixel", grid.spacing().z);
  if (shape.frames > 1 && shape.frame_seconds > 0) text += fmt::format("finterval={}\n", shape.frame_seconds);
  if (voxels.type() == PixelType::kInt16) text += "cf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n";
  // Whatever follows must start at an even offset.
  return text.append(2 - text.size() % 2, '\0');
}

/// ImageJ takes both halves of a fraction as signed.
std::string pixels_per_unit(double spacing) {
  const double denominator = std::floor(2e9 / std::max(1 / spacing, 1.0));
  return bytes_of(std::uint32_t(std::round(denominator / spacing)), std::uint32_t(denominator));
}

/// The file is its header, the resolution, the description, the first directory, all pixels, and the other directories.
class Layout {
 public:
  explicit Layout(const OutputVoxels& voxels)
      : voxels_(voxels),
        description_(description_of(voxels)),
        pages_(std::int64_t{voxels.grid().size.z} * voxels.shape().volumes()),
        first_directory_(kDescription + std::ssize(description_)),
        pixels_(first_directory_ + kLaterDirectoryBytes + kEntryBytes) {
    // Offsets have 32 bits. Past that, ImageJ too writes only the first directory.
    if (offset_of_directory(pages_) > std::numeric_limits<std::uint32_t>::max()) pages_ = 1;
  }

  std::string before_pixels() const {
    const Double3 spacing = voxels_.grid().spacing();
    return (std::endian::native == std::endian::big ? "MM" : "II") +
           bytes_of(std::uint16_t{TIFF_VERSION_CLASSIC}, std::uint32_t(first_directory_)) + pixels_per_unit(spacing.x) +
           pixels_per_unit(spacing.y) + description_ + directory(0);
  }

  std::string after_pixels() const {
    std::string bytes(voxels_.bytes() % 2, '\0');
    for (std::int64_t page = 1; page < pages_; ++page) bytes += directory(page);
    return bytes;
  }

 private:
  static constexpr std::int64_t kResolution = 8;
  static constexpr std::int64_t kDescription = kResolution + 16;
  static constexpr std::int64_t kEntryBytes = 12;
  /// The first has one more entry, for the description.
  static constexpr std::int64_t kLaterDirectoryBytes = 2 + 13 * kEntryBytes + 4;

  std::int64_t offset_of_directory(std::int64_t page) const {
    return pixels_ + voxels_.bytes() + voxels_.bytes() % 2 + (page - 1) * kLaterDirectoryBytes;
  }

  std::string directory(std::int64_t page) const {
    const Int3 size = voxels_.grid().size;
    const std::int64_t page_bytes = std::int64_t{size.x} * size.y * size_of(voxels_.type());
    std::string entries;
    const auto add = [&](std::uint16_t tag, TIFFDataType type, std::int64_t value, std::size_t count = 1) {
      entries += bytes_of(tag, std::uint16_t(type), std::uint32_t(count));
      entries += type == TIFF_SHORT ? bytes_of(std::uint16_t(value), std::uint16_t{0}) : bytes_of(std::uint32_t(value));
    };
    add(TIFFTAG_IMAGEWIDTH, TIFF_LONG, size.x);
    add(TIFFTAG_IMAGELENGTH, TIFF_LONG, size.y);
    add(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, std::int64_t{8} * size_of(voxels_.type()));
    add(TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE);
    add(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK);
    if (page == 0) add(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, kDescription, std::strlen(description_.c_str()) + 1);
    add(TIFFTAG_STRIPOFFSETS, TIFF_LONG, pixels_ + page * page_bytes);
    add(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1);
    add(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, size.y);
    add(TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, page_bytes);
    add(TIFFTAG_XRESOLUTION, TIFF_RATIONAL, kResolution);
    add(TIFFTAG_YRESOLUTION, TIFF_RATIONAL, kResolution + 8);
    add(TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, RESUNIT_NONE);
    add(TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, is_integer(voxels_.type()) ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
    return bytes_of(std::uint16_t(std::ssize(entries) / kEntryBytes)) + entries +
           bytes_of(std::uint32_t(page + 1 < pages_ ? offset_of_directory(page + 1) : 0));
  }

  const OutputVoxels& voxels_;
  std::string description_;
  std::int64_t pages_;
  std::int64_t first_directory_;
  std::int64_t pixels_;
};

/// ImageJ holds signed numbers with 32768 added.
std::span<const std::byte> shifted(std::span<const std::byte> page, std::vector<std::uint16_t>& scratch) {
  scratch.resize(page.size() / 2);
  std::memcpy(scratch.data(), page.data(), page.size());
  for (std::uint16_t& number : scratch) number ^= 0x8000;
  return std::as_bytes(std::span(scratch));
}

}  // namespace

std::pair<std::string, std::string> imagej_frame(const OutputVoxels& voxels) {
  const Layout layout(voxels);
  return {layout.before_pixels(), layout.after_pixels()};
}

void write_imagej_tiff(PendingFile& file, const OutputVoxels& voxels) {
  const auto [before, after] = imagej_frame(voxels);
  file.append(before);
  file.reserve(file.size() + voxels.bytes());
  const Int3 size = voxels.grid().size;
  const std::int64_t pixels = std::int64_t{size.x} * size.y;
  std::vector<std::byte> gathered;
  std::vector<std::uint16_t> unsigned_numbers;
  for (int frame = 0; frame < voxels.shape().frames; ++frame) {
    for (int z = 0; z < size.z; ++z) {
      for (int channel = 0; channel < voxels.shape().channels; ++channel) {
        const std::span<const std::byte> page = voxels.gather({frame, channel, 1, z * pixels, pixels}, gathered);
        file.append(voxels.type() == PixelType::kInt16 ? shifted(page, unsigned_numbers) : page);
      }
    }
  }
  file.append(after);
}

std::optional<std::string> imagej_obstacle(const Grid& grid, PixelType type) {
  using enum PixelType;
  if (type != kUint8 && type != kUint16 && type != kInt16 && type != kFloat32) {
    return fmt::format("ImageJ has no {} voxels", name_of(type));
  }
  const Double3 spacing = grid.spacing();
  if (grid.largest_offset({Mat3<double>::diagonal(spacing)}) > 0.01)
    return "a TIFF cannot hold this grid's origin and directions";
  const bool is_in_range = least(spacing) > 1e-6 && greatest(spacing) < 1e3;
  if (grid.size.z == 1 || std::int64_t{grid.size.x} * grid.size.y * size_of(type) >> 31 != 0 || !is_in_range) {
    return "a TIFF stack cannot hold this size or spacing";
  }
  return std::nullopt;
}

}  // namespace volmatch::io
