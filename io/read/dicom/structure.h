// The framing of a DICOM file. GDCM aborts on some truncated files and pads others, so it sees only whole ones.
#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <optional>
#include <string>

namespace volmatch::io {

/// The length of sequences that end at a mark, and of compressed pixel data.
constexpr std::uint32_t kDicomUndefinedLength = 0xFFFFFFFF;

/// What the file's first group says. Old files have none.
struct DicomMeta {
  std::string sop_class;
  std::string syntax;
  /// The offset of the data set.
  std::int64_t end = 0;
};

struct DicomPixelData {
  /// The tag's second half, which tells integers from floats and doubles.
  std::uint16_t element = 0;
  std::uint32_t length = 0;
  /// The offset after their last byte.
  std::int64_t end = 0;
};

bool looks_like_dicom(const std::filesystem::path& path);

DicomMeta read_dicom_meta(const std::filesystem::path& path);

/// The file itself or, if it is deflated or `is_relabelled`, its data set as a file in explicit little-endian syntax.
std::unique_ptr<std::istream> open_dicom_stream(const std::filesystem::path& path, const DicomMeta& meta,
                                                bool is_relabelled = false);

/// Refuses a file in which any element runs past the end of the file or of its sequence. Returns its pixel data, if
/// any, and leaves the stream at its start.
std::optional<DicomPixelData> require_whole_dicom(std::istream& stream);

}  // namespace volmatch::io
