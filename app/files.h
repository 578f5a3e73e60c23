// A command's inputs and outputs: all are checked before any voxel is read.
#pragma once

#include <vector>

#include "app/options.h"
#include "io/read_volume.h"

namespace volmatch::app {

class InputVolume {
 public:
  /// Reads the header, and tells the user what had to be assumed.
  InputVolume(const Path& path, const CommonOptions& common, io::Content content = io::Content::kImage);
  /// Likewise, with the grid in the unit of `reference`.
  InputVolume(const Path& path, const CommonOptions& common, const InputVolume& reference,
              io::Content content = io::Content::kImage);

  const Path& path() const { return path_; }
  const io::VolumeHeader& header() const { return header_; }
  const Grid& grid() const { return header_.grid; }
  std::int64_t bytes() const { return grid().voxels() * header_.components * size_of(header_.type); }
  Volume read() const;

 private:
  Path path_;
  io::ReadOptions options_;
  io::VolumeHeader header_;
};

/// If one of the inputs gives no spacing, --spacing is meant for it, and must not replace that of the others.
CommonOptions with_spacing_rule(CommonOptions common, const std::vector<Path>& inputs);

/// Throws if an output, or --json, is another one or an input, or if --json cannot be written. Skips empty paths.
void check_files(std::vector<Path> inputs, std::vector<Path> outputs, const CommonOptions& common);

}  // namespace volmatch::app
