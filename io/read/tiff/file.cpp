#include "io/read/tiff/file.h"

#include <tiffio.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "io/read/byte_source.h"
#include "io/read/voxel_block.h"

namespace volmatch::io {
namespace {

thread_local char last_error[200];

void keep_error(const char* /*module*/, const char* format, va_list arguments) {
  std::vsnprintf(last_error, sizeof(last_error), format, arguments);
}

[[noreturn]] void refuse_tiff() { refuse_damaged(fmt::format("it is truncated or corrupt ({})", last_error)); }

TIFF* open_tiff(const std::filesystem::path& path) {
  static std::once_flag handlers_are_set;
  std::call_once(handlers_are_set, [] {
    TIFFSetErrorHandler(keep_error);
    TIFFSetWarningHandler(nullptr);
  });
  const std::string order = first_bytes(path, 2);
  if (order != "II" && order != "MM") refuse("it is not a TIFF file. Give it the extension of its real format.");
  // Not mapped, since a file that shrinks would then kill the process, and with strips as they are stored.
  TIFF* handle = TIFFOpen(path.c_str(), "rmc");
  if (!handle) refuse_tiff();
  return handle;
}

PixelType pixel_type(int format, int bits) {
  using enum PixelType;
  if (bits == 1) return kUint8;
  for (const PixelType type : {kUint8, kInt8, kUint16, kInt16, kUint32, kInt32, kUint64, kInt64, kFloat32, kFloat64}) {
    const bool is_signed = visit_type(type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
    const int its_format = !is_integer(type) ? SAMPLEFORMAT_IEEEFP : is_signed ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
    if (bits == 8 * size_of(type) && (format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : format) == its_format) {
      return type;
    }
  }
  refuse("its {}-bit sample type is not supported. Save it with 8-, 16- or 32-bit integers, or float32.", bits);
}

bool is_deflate(int compression) {
  return compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE;
}

std::int64_t max_ratio(int compression) {
  if (compression == COMPRESSION_NONE) return 1;
  if (is_deflate(compression)) return kMaxDeflateRatio;
  return compression == COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ? 1 << 12 : kMaxCodecRatio;
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path)
    : file_size_(std::filesystem::file_size(path)), handle_(open_tiff(path), TIFFClose) {}

template <class T>
T TiffFile::tag(std::uint32_t number, T otherwise) const {
  TIFFGetField(handle_.get(), number, &otherwise);
  return otherwise;
}

/// Whether the strips hold the pixels as memory does, but for the order of their bytes.
bool TiffFile::is_plain() const {
  return tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE && !TIFFIsTiled(handle_.get()) &&
         tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1) > 1 &&
         tag<std::uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
}

TiffTags TiffFile::tags() const {
  TIFF* handle = handle_.get();
  const bool is_thumbnail = (tag<std::uint32_t>(TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) != 0;
  return {.description = tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""),
          .width = tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH, 0),
          .height = tag<std::uint32_t>(TIFFTAG_IMAGELENGTH, 0),
          .resolution = {tag(TIFFTAG_XRESOLUTION, 0.0F), tag(TIFFTAG_YRESOLUTION, 0.0F)},
          .is_per_centimetre = tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE) == RESUNIT_CENTIMETER,
          .type = is_thumbnail ? PixelType::kFloat32 : current_page(0).type,
          .white_is_zero = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) == PHOTOMETRIC_MINISWHITE,
          .plain_data_offset = is_plain() ? std::optional<std::int64_t>(TIFFGetStrileOffset(handle, 0)) : std::nullopt,
          .is_byte_swapped = TIFFIsByteSwapped(handle) != 0};
}

TiffPage TiffFile::current_page(std::int64_t number) const {
  if (const int samples = tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1); samples != 1) {
    refuse("it has RGB colour or other multi-sample pixels ({} samples). Convert it to grey values.", samples);
  }
  if (tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1) refuse("its pages are 3D. Save it with one slice a page.");
  const int orientation = tag<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  if (orientation != ORIENTATION_TOPLEFT && orientation != ORIENTATION_BOTLEFT) {
    refuse("its orientation tag turns or mirrors the pages. Save it upright.");
  }
  const TiffPage page{number, TIFFCurrentDirOffset(handle_.get()), tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH, 0),
                      tag<std::uint32_t>(TIFFTAG_IMAGELENGTH, 0),
                      pixel_type(tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                                 tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1))};
  StoredVolume().set_size({page.width, page.height, 1});
  return page;
}

std::vector<TiffPage> TiffFile::pages() {
  TIFF* handle = handle_.get();
  std::vector<TiffPage> pages;
  std::int64_t least_stored = 0;
  for (std::int64_t number = 0;; ++number) {
    if (!(tag<std::uint32_t>(TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE)) {
      pages.push_back(current_page(number));
      const int compression = tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
      if (!TIFFIsCODECConfigured(compression)) {
        refuse("its compression (TIFF code {}) is not supported. Save it with deflate or none.", compression);
      }
      const std::int64_t ratio = max_ratio(compression);
      least_stored += TIFFScanlineSize(handle) * pages.back().height / ratio;
      require_capacity(least_stored * ratio, file_size_ * ratio);
      // A tile is decoded whole, however small the page.
      if (TIFFIsTiled(handle)) require_capacity(TIFFTileSize(handle), file_size_ * ratio);
    }
    if (TIFFLastDirectory(handle)) break;
    if (!TIFFReadDirectory(handle)) refuse_tiff();
  }
  if (pages.empty()) refuse("it holds only thumbnails. Give the full image.");
  return pages;
}

void TiffFile::decode(const TiffPage& page, const Box& box, std::span<std::byte> target) {
  TIFF* handle = handle_.get();
  if (TIFFCurrentDirOffset(handle) != page.directory && !TIFFSetSubDirectory(handle, page.directory)) refuse_tiff();
  if (const TiffPage now = current_page(0);
      now.width != page.width || now.height != page.height || now.type != page.type)
    refuse_damaged("it changed while it was read");
  const bool is_flipped = tag<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) == ORIENTATION_BOTLEFT;
  Box stored = box;
  if (is_flipped) stored.first.y = int(page.height) - box.end().y;
  is_plain() ? read_plain_strips(page, stored, target) : decode_blocks(page, stored, target);
  const std::int64_t row_bytes = std::ssize(target) / box.size.y;
  for (std::int64_t y = 0; is_flipped && y < box.size.y / 2; ++y) {
    std::ranges::swap_ranges(target.subspan(y * row_bytes, row_bytes),
                             target.subspan((box.size.y - 1 - y) * row_bytes, row_bytes));
  }
}

/// libtiff stops when it has enough pixels, which in a corrupt block may be before the checksum.
void TiffFile::verify_checksum(std::uint32_t block, std::span<std::byte> scratch) {
  TIFF* handle = handle_.get();
  std::vector<Bytef> stored(std::min<std::uint64_t>(TIFFGetStrileByteCount(handle, block), file_size_));
  if ((TIFFIsTiled(handle) ? TIFFReadRawTile : TIFFReadRawStrip)(handle, block, stored.data(), std::ssize(stored)) < 0)
    refuse_tiff();
  uLongf size = scratch.size();
  if (uncompress(reinterpret_cast<Bytef*>(scratch.data()), &size, stored.data(), stored.size()) != Z_OK) {
    refuse_damaged("its compressed data are corrupt or fail their checksum");
  }
}

/// libtiff would read all of a strip, which is often the whole page.
void TiffFile::read_plain_strips(const TiffPage& page, const Box& box, std::span<std::byte> target) {
  TIFF* handle = handle_.get();
  const ByteSource file(TIFFFileName(handle), 0, false);
  const std::int64_t height = std::max(tag(TIFFTAG_ROWSPERSTRIP, page.height), 1U);
  const std::int64_t pixel_bytes = size_of(page.type), stride = page.width * pixel_bytes;
  const std::int64_t row_bytes = box.size.x * pixel_bytes;
  for (std::int64_t y = box.first.y, rows = 0; y < box.end().y; y += rows) {
    rows = std::min(height - y % height, box.end().y - y);
    const std::uint64_t offset = TIFFGetStrileOffset(handle, y / height);
    if (offset > std::uint64_t(file_size_) ||
        TIFFGetStrileByteCount(handle, y / height) < std::uint64_t((y % height + rows) * stride))
      refuse_damaged("it is truncated or corrupt (a strip lacks some of its rows)");
    file.read_rows(std::int64_t(offset) + y % height * stride + box.first.x * pixel_bytes, row_bytes, stride,
                   target.subspan((y - box.first.y) * row_bytes, rows * row_bytes));
  }
  if (TIFFIsByteSwapped(handle)) swap_bytes(target, page.type);
}

void TiffFile::decode_blocks(const TiffPage& page, const Box& box, std::span<std::byte> target) {
  TIFF* handle = handle_.get();
  const bool tiled = TIFFIsTiled(handle);
  const bool is_bilevel = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1) == 1;
  const std::int64_t width = tiled ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH, 0) : page.width;
  const std::int64_t height = tag(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page.height);
  const std::int64_t stride = tiled ? TIFFTileRowSize(handle) : TIFFScanlineSize(handle);
  const std::int64_t pixel_bytes = size_of(page.type);
  std::vector<std::byte> block(tiled ? TIFFTileSize(handle) : TIFFStripSize(handle));
  if (block.empty()) refuse_tiff();
  for (std::int64_t top = box.first.y / height * height; top < box.end().y; top += height) {
    for (std::int64_t left = box.first.x / width * width; left < box.end().x; left += width) {
      const auto index = std::uint32_t(top / height * divide_up<std::int64_t>(page.width, width) + left / width);
      if (is_deflate(tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE))) verify_checksum(index, block);
      const std::int64_t bytes = tiled ? std::ssize(block) : std::min(height, page.height - top) * stride;
      if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(handle, index, block.data(), bytes) < bytes)
        refuse_tiff();
      const std::int64_t first = std::max<std::int64_t>(box.first.x - left, 0),
                         end = std::min(width, box.end().x - left);
      for (std::int64_t y = std::max<std::int64_t>(top, box.first.y); y < top + height && y < box.end().y; ++y) {
        const std::byte* from = &block[(y - top) * stride];
        std::byte* to = &target[((y - box.first.y) * box.size.x + left + first - box.first.x) * pixel_bytes];
        if (is_bilevel) {
          for (std::int64_t x = first; x < end; ++x) to[x - first] = from[x / 8] >> (7 - x % 8) & std::byte{1};
        } else {
          std::memcpy(to, from + first * pixel_bytes, (end - first) * pixel_bytes);
        }
      }
    }
  }
}

}  // namespace volmatch::io
