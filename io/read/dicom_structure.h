// The framing of a DICOM file. GDCM aborts on some truncated files and pads others, so it sees only whole ones.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace volmatch::io {

/// The length of sequences that end at a mark, and of compressed pixel data.
constexpr std::uint32_t kDicomUndefinedLength = 0xFFFFFFFF;

/// By content: slices often have no extension.
bool looks_like_dicom(const std::filesystem::path& path);

/// Refuses a file in which any element runs past the end of the file or of its sequence. Returns the length of its
/// pixel data, if it has any.
std::optional<std::uint32_t> require_whole_dicom(const std::filesystem::path& path);

}  // namespace volmatch::io
