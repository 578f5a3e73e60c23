// A command's inputs and outputs: all are checked before any voxel is read.
#pragma once

#include <vector>

#include "app/cli/options.h"
#include "io/read_volume.h"

namespace volmatch::app {

/// How a command's volumes are read. If one of `images` gives no spacing, --spacing is meant for it, and does not
/// replace that of the others. Likewise, --frame and --channel are meant for the images that have several.
class Reading {
 public:
  Reading(const CommonOptions& common, const std::vector<Path>& images);

  io::ReadOptions options_for(const Path& path, io::Content content) const;

 private:
  io::ReadOptions given_;
  std::vector<Path> without_spacing_, with_frames_, with_channels_;
};

class InputVolume {
 public:
  /// Reads the header, and tells the user what had to be assumed.
  InputVolume(const Path& path, const Reading& reading, io::Content content = io::Content::kImage);
  /// Likewise, with the grid in the unit of `reference`.
  InputVolume(const Path& path, const Reading& reading, const InputVolume& reference,
              io::Content content = io::Content::kImage);

  const Path& path() const { return path_; }
  const io::VolumeHeader& header() const { return header_; }
  const Grid& grid() const { return header_.grid; }
  std::int64_t bytes() const { return header_.bytes(); }
  Volume read() const;
  /// For Content::kSeries.
  io::Series read_series() const;

 private:
  Path path_;
  io::ReadOptions options_;
  io::VolumeHeader header_;
};

/// Throws if an output, or --json, is another one or an input, or if --json cannot be written. Skips empty paths.
void check_files(std::vector<Path> inputs, std::vector<Path> outputs, const CommonOptions& common);

}  // namespace volmatch::app
