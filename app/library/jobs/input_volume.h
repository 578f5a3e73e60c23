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
  std::shared_ptr<const VolumeSource> lent;

  Input(Path path = {}, std::shared_ptr<const VolumeSource> lent = {}) : path(std::move(path)), lent(std::move(lent)) {}
  /// Whether it is an array with no geometry.
  bool is_bare() const { return lent && !lent->grid().unit.is_physical(); }
};

/// How a job's volumes are read. If one of `images` gives no spacing, that of the options is meant for it, and does not
/// replace that of the others. Likewise, the frame and the channel are meant for the images that have several.
class Reading {
 public:
  Reading(const JobOptions& options, const std::vector<Input>& images);

  io::ReadOptions options_for(const Path& path, io::Content content) const;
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

class InputVolume {
 public:
  /// Reads the header, and tells the user what had to be assumed.
  InputVolume(const Input& input, const Reading& reading, io::Content content = io::Content::kImage);
  /// Likewise, with the grid in the unit of `reference`.
  InputVolume(const Input& input, const Reading& reading, const Place& reference,
              io::Content content = io::Content::kImage);
  /// Likewise for a mask or a label map that goes with `twin`. A bare array of its size lies where it does.
  static InputVolume beside(const Place& twin, const Input& input, const Reading& reading);

  const Path& path() const { return input_.path; }
  const io::VolumeHeader& header() const { return header_; }
  const Grid& grid() const { return header_.grid; }
  Place place() const { return {path(), grid()}; }
  std::int64_t bytes() const { return header_.bytes(); }

  Volume read() const;
  /// For Content::kSeries.
  io::Series read_series() const;

  /// Whether the client holds all of it in host memory, so that `open` is as good as a copy.
  bool is_borrowed() const;
  /// Whether `open` reads nothing before it is asked for a box.
  bool is_read_in_boxes() const;
  /// Call `require_unchanged` after the last box.
  std::shared_ptr<const VolumeSource> open() const;
  /// Throws InputError if the files are no longer those whose header was read.
  void require_unchanged() const { io::require_unchanged(path(), header_); }

 private:
  Input input_;
  io::ReadOptions options_;
  io::VolumeHeader header_;
};

Volume copy_box_of(const VolumeSource& source, const Box& box);

/// Throws UsageError if an output is another one or an input. Skips empty paths.
void check_distinct_files(std::vector<Path> inputs, std::vector<Path> outputs);

}  // namespace volmatch
