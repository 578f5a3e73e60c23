// One DICOM file, through GDCM.
#pragma once

#include <filesystem>

#include "io/dicom_identity.h"
#include "io/read/dicom/planes.h"
#include "io/read/dicom/structure.h"

namespace volmatch::io {

struct DicomFile {
  std::filesystem::path path{};
  DicomMeta meta{};
  /// With itself as the only instance.
  DicomIdentity identity{};
  std::string series_number{};
  std::string series_description{};
  std::string modality{};
  bool is_localizer = false;
  /// It has no pixels, and is of a private or new class, which may never have any.
  bool may_be_no_image = false;
  /// Why it cannot be part of a volume, if so. That matters only if its series is chosen.
  std::string fault{};
  int columns = 0;
  int rows = 0;
  DicomPixelData pixels{};
  int bits_allocated = 0;
  int bits_stored = 0;
  PixelType type = PixelType::kUint16;
  std::vector<DicomPlane> planes{};

  std::int64_t plane_pixels() const { return std::int64_t{columns} * rows; }
  /// Its empty planes are left out.
  bool is_segmentation() const { return modality == "SEG"; }
};

/// Nothing for a file that is not an image, such as a report or a DICOMDIR.
std::optional<DicomFile> read_dicom_header(const std::filesystem::path& path);

/// All attributes of a file that has no pixels.
gdcm::DataSet read_dicom_data_set(const std::filesystem::path& path);

/// The stored numbers of all planes.
std::vector<std::byte> decode_dicom(const DicomFile& file);

}  // namespace volmatch::io
