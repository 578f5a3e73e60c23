// What the reader of each format makes of a header.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/read/refusal.h"
#include "io/read_volume.h"

namespace volmatch::io {

/// What a voxel's components stand for.
enum class Meaning { kValues, kColour, kTimeSeries };

struct StoredVolume {
  VolumeHeader header;
  Meaning meaning = Meaning::kValues;
  /// The axes in which three components are stored.
  Mat3<double> lps_from_vector{};
  /// Why the stated spacing cannot be used, if so. Only a given spacing then makes the file readable.
  std::string spacing_fault{};
  /// Why the three components are no displacement, if so.
  std::string field_fault{};
  /// Data files other than the named one.
  std::vector<std::filesystem::path> data_files{};
  /// Fills a volume of the header's type. With three components, float32 is allowed too.
  std::function<void(Volume&)> decode{};

  /// Refuses a size past the limits. Until then, arithmetic on a header's numbers may overflow.
  void set_size(const std::array<std::int64_t, 3>& size, std::int64_t components = 1);
  /// Takes the unit of each of the grid's coordinates by name. An empty name is millimetres.
  void set_units(const std::array<std::string, 3>& names);
};

[[noreturn]] void refuse_dimensions(int dimensions);

StoredVolume open_nrrd(const std::filesystem::path& path);
StoredVolume open_nifti(const std::filesystem::path& path);
StoredVolume open_metaimage(const std::filesystem::path& path);
StoredVolume open_tiff_stack(const std::filesystem::path& path);
StoredVolume open_tiff_slices(const std::vector<std::filesystem::path>& files);
StoredVolume open_dicom(const std::vector<std::filesystem::path>& files, const std::string& wanted_series);

}  // namespace volmatch::io
