// Reads volumes, series and fields. Every failure is an InputError that names the file, the cause and the remedy.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/message.h"
#include "core/volume_source.h"
#include "io/dicom_identity.h"
#include "io/file_stamp.h"
#include "io/lent_volume.h"
#include "io/series.h"

namespace volmatch::io {

enum class Content {
  kImage,   ///< One channel of one frame.
  kField,   ///< Three components, returned as float32 in LPS.
  kSeries,  ///< An image with any number of frames and channels, for `read_series`.
  kEither,  ///< Whatever the file holds, with a component for each channel of each frame.
};

struct ReadOptions {
  Content content = Content::kImage;
  std::optional<Double3> spacing{};  ///< In millimetres.
  std::string series{};              ///< Which DICOM series of a folder.
  /// From 0. These leave out the other frames or channels of anything but a field. Files often mislabel the two, so if
  /// only one is given and the file has only the other kind, it picks from those.
  std::optional<int> frame{};
  std::optional<int> channel{};
};

struct VolumeHeader {
  Grid grid;
  PixelType type = PixelType::kFloat32;
  /// Of each volume that is returned.
  int components = 1;
  /// The frames and channels that are read. A field's components count as channels.
  SeriesShape series{};
  std::string format{};
  /// Whether `open_volume` reads it box by box, and so takes no memory for the whole.
  bool is_read_in_boxes = false;
  /// What had to be assumed or chosen, a sentence each, for the user.
  std::vector<Message> notes{};
  /// Null unless it is DICOM, and lies where its files say.
  std::shared_ptr<const DicomIdentity> dicom{};
  /// Of all its files, from when the header was read.
  std::shared_ptr<const std::vector<FileStamp>> stamps{};

  /// Of all frames and channels.
  std::int64_t bytes() const { return grid.voxels() * series.volumes() * size_of(type); }
};

/// What reading would return, without decoding the voxels. All of these are safe to call from several threads.
VolumeHeader read_header(const std::filesystem::path& path, const ReadOptions& options = {});

Volume read_volume(const std::filesystem::path& path, const ReadOptions& options = {});

/// Opens as Content::kImage, with the grid in `unit` if that is given. Uncompressed NRRD, MetaImage, NIfTI, VTK and raw
/// data, TIFF, HDF5 and Zarr are then read box by box, so their source's `read` can throw InputError too. Any other
/// file is read whole, now.
std::unique_ptr<VolumeSource> open_volume(const std::filesystem::path& path, ReadOptions options = {},
                                          std::optional<LengthUnit> unit = {});

/// Reads as Content::kSeries, in one pass. A plain volume is a series of one.
Series read_series(const std::filesystem::path& path, ReadOptions options = {});

/// The same for voxels in host memory. `name` is what messages call them.
VolumeHeader read_header(const std::filesystem::path& name, const LentVolume& lent, const ReadOptions& options);
Volume read_volume(const std::filesystem::path& name, const LentVolume& lent, const ReadOptions& options);
Series read_series(const std::filesystem::path& name, const LentVolume& lent, ReadOptions options);
/// The frames and channels that those would copy, in order. `read_header` has accepted the options.
std::vector<std::shared_ptr<const VolumeSource>> picked_volumes(const LentVolume& lent, const ReadOptions& options);

/// Throws if a file has changed since `read_header` gave this. What was read in between may then mix two scans.
void require_unchanged(const std::filesystem::path& path, const VolumeHeader& header);

/// Every file that reading `path` opens: itself, the files that it names, or a folder's slices.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& path);

}  // namespace volmatch::io
