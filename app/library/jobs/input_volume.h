// The volumes that a job is given. All are checked, and brought to one unit, before any voxel is read.
#pragma once

#include <vector>

#include "app/library/jobs/job_options.h"
#include "core/volume_source.h"
#include "io/read_volume.h"

namespace volmatch {

/// A file, or voxels that the client lends.
struct Input {
  /// For lent voxels, what messages call them.
  Path path;
  std::shared_ptr<const io::LentVolume> lent;

  Input(Path path = {}, std::shared_ptr<const io::LentVolume> lent = {})
      : path(std::move(path)), lent(std::move(lent)) {}
  /// Whether it is an array with no geometry.
  bool is_bare() const { return lent && lent->nifti_header.empty() && !lent->volumes[0]->grid().unit.is_physical(); }
  /// Whether it is such an array, and has that size.
  bool is_bare_like(const Grid& grid) const { return is_bare() && lent->volumes[0]->grid().size == grid.size; }
  /// Empty for lent voxels.
  Path file() const { return lent ? Path() : path; }
};

/// How a job's volumes are read. If one of `images` gives no spacing, that of the options is meant for it, and does not
/// replace that of the others. Likewise, the frame and the channel are meant for the images that have several.
class Reading {
 public:
  Reading(const JobOptions& options, const std::vector<Input>& images);

  io::ReadOptions options_for(const Path& path, io::Content content) const;
  /// With another frame or channel, where one is given.
  Reading picking(std::optional<int> frame, std::optional<int> channel) const;
  const Client& client() const { return client_; }

 private:
  Client client_;
  io::ReadOptions given_;
  std::vector<Path> without_spacing_, with_frames_, with_channels_;
};

/// Where a volume lies, and what messages call it.
struct Place {
  Path name;
  Grid grid;
};

/// Throws InputError if only one of them has a spacing, unless their voxels coincide.
void require_comparable(const Place& place, const Place& reference);

class InputVolume {
 public:
  /// Reads the header, and tells the user what had to be assumed.
  InputVolume(const Input& input, const Reading& reading, io::Content content = io::Content::kImage);
  /// Likewise, with the grid in the unit of `reference`.
  InputVolume(const Input& input, const Reading& reading, const Place& reference,
              io::Content content = io::Content::kImage);
  /// Likewise for a mask or a label map that goes with `twin`. A bare array of its size lies where it does.
  static InputVolume beside(const Place& twin, const Input& input, const Reading& reading,
                            io::Content content = io::Content::kImage);

  const Path& path() const { return input_.path; }
  const io::VolumeHeader& header() const { return header_; }
  const Grid& grid() const { return header_.grid; }
  /// That of its own header. `grid` may have another.
  LengthUnit stored_unit() const { return stored_unit_; }
  Place place() const { return {path(), grid()}; }
  std::int64_t bytes() const { return header_.bytes(); }

  Volume read() const;
  /// For Content::kSeries.
  io::Series read_series() const;
  /// Like those two, but packed arrays are not copied. The result must then not be changed or outlive the call, and is
  /// on the device if the array is.
  Volume borrow() const;
  io::Series borrow_series() const;

  /// Whether the client holds all of it in host memory, so that `open` is as good as a copy.
  bool is_borrowed() const;
  /// Whether reading it runs the client's code.
  bool is_lazy() const { return input_.lent && !is_borrowed(); }
  /// Whether `open` reads nothing before it is asked for a box.
  bool is_read_in_boxes() const;
  /// Call `require_unchanged` after the last box.
  std::shared_ptr<const VolumeSource> open() const;
  /// Throws InputError if the files are no longer those whose header was read.
  void require_unchanged() const { io::require_unchanged(path(), header_); }

 private:
  /// Nothing unless these components of a lent array are packed, and need no conversion.
  std::optional<Volume> view_of(std::span<const std::shared_ptr<const VolumeSource>> components) const;

  Input input_;
  io::ReadOptions options_;
  io::VolumeHeader header_;
  LengthUnit stored_unit_ = header_.grid.unit;
};

/// Whether the voxels follow each other at this distance, with x running fastest.
bool is_packed(const ArrayRef& voxels, std::int64_t voxel_bytes);

/// Side by side, since each compressed file keeps one core busy. A lazy array needs `in_turn`: h5py may hold the lock
/// of the HDF5 library while the reader of an HDF5 file forks, and that child would wait for ever.
void read_both(const std::function<void()>& first, const std::function<void()>& second, bool in_turn);

Volume copy_box_of(const VolumeSource& source, const Box& box);
Volume copy_of(const Volume& volume);

/// The header that reading the input as `options` says would give.
io::VolumeHeader header_of(const Input& input, const io::ReadOptions& options);
/// With all of its frames and channels. Nothing if it cannot be read so.
std::optional<io::VolumeHeader> header_as_stored(const Input& input, io::ReadOptions options);

/// Throws UsageError if an output is another one or an input, and OutputError if the client could not write its own.
/// Skips empty paths.
void check_distinct_files(std::vector<Path> inputs, std::vector<Path> outputs, const JobOptions& options);

}  // namespace volmatch
