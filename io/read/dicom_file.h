// One DICOM file, through GDCM.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/read/voxel_block.h"

namespace volmatch::io {

struct DicomFrame {
  /// The first pixel, and one step along a row and down a column, in LPS millimetres.
  Double3 position;
  Double3 row_step;
  Double3 column_step;
  Rescale rescale;
};

struct DicomFile {
  std::filesystem::path path{};
  std::string series_uid{};
  std::string series_number{};
  std::string series_description{};
  /// Why it cannot be part of a volume, if so. That matters only if its series is chosen.
  std::string fault{};
  int columns = 0;
  int rows = 0;
  std::int64_t pixels_end = 0;
  int bits_stored = 0;
  PixelType type = PixelType::kUint16;
  std::vector<DicomFrame> frames{};
};

/// Nothing for a file that is not an image, such as a report or a DICOMDIR.
std::optional<DicomFile> read_dicom_header(const std::filesystem::path& path);

/// The stored values of all frames.
std::vector<std::byte> decode_dicom(const DicomFile& file);

}  // namespace volmatch::io
