// Writes volumes, series and fields in the format that the name's extension calls for.
#pragma once

#include <filesystem>
#include <memory>

#include "core/volume_source.h"
#include "io/dicom_identity.h"
#include "io/series.h"

namespace volmatch::io {

/// What a volume's values are, for the formats that can say. Three components without names are a displacement, and
/// six are a symmetric tensor, whose nine entries are written.
struct Quantity {
  std::string name{};
  std::vector<std::string> components{};
};

/// Of OME-Zarr: 0.4 or 0.5.
enum class ZarrVersion { k04, k05 };

struct WriteOptions {
  bool compress = false;
  Quantity quantity{};
  ZarrVersion zarr_version = ZarrVersion::k04;
  /// What a field in a DICOM object refers to.
  DicomPair dicom{};
};

/// Throws, before any work is done, what writing a field on `grid` to `path` would: UsageError for an extension that
/// is not an output format, OutputError for a place that cannot be written or a geometry that the format cannot hold.
void check_volume_output(const std::filesystem::path& path, const Grid& grid, const DicomPair& dicom = {});

/// Replaces `path` with a complete file or throws OutputError and leaves it as it was. Safe on several threads.
void write_volume(const std::filesystem::path& path, const Volume& volume, const WriteOptions& options = {});

/// A float32 file that is written box by box and takes no memory. It has the bytes that `write_volume` gives.
class FileSink : public VolumeSink {
 public:
  /// Gives the file its name, once every voxel is written. Without this, `path` stays as it was.
  virtual void commit() = 0;
};

/// For a field if `components` is 3, and an image if it is 1. Throws what `check_volume_output` does, and OutputError
/// if the disk has no room for it. A compressed file, a Zarr store or a pipe is first collected in a plain one, which
/// needs room too: beside `path`, or for a pipe in the folder for temporary files.
std::unique_ptr<FileSink> create_volume(const std::filesystem::path& path, const Grid& grid, int components,
                                        const WriteOptions& options = {});

/// Like the first two, for any image, with any number of frames and channels. Unlike a field, it may be a TIFF.
void check_series_output(const std::filesystem::path& path, const Grid& grid, PixelType type,
                         const SeriesShape& shape = {});
void write_series(const std::filesystem::path& path, const Series& series, const WriteOptions& options = {});

}  // namespace volmatch::io
