// The framing of a DICOM file. GDCM aborts on some truncated files and pads others, so it sees only whole ones.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace volmatch::io {

/// The length of sequences that end at a mark, and of compressed pixel data.
constexpr std::uint32_t kDicomUndefinedLength = 0xFFFFFFFF;

struct DicomPixelData {
  std::uint32_t length;
  /// The offset in the file after their last byte.
  std::int64_t end;
};

/// By content: slices often have no extension.
bool looks_like_dicom(const std::filesystem::path& path);

/// Refuses a file in which any element runs past the end of the file or of its sequence. Returns its pixel data, if
/// any.
std::optional<DicomPixelData> require_whole_dicom(const std::filesystem::path& path);

}  // namespace volmatch::io
