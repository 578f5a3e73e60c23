// ImageJ's hyperstacks.
#pragma once

#include <optional>
#include <string>

#include "io/write/tiff_layout.h"

namespace volmatch::io {

/// Its pages run through the channels, then the slices, then the frames.
PlainFrame imagej_frame(const OutputVoxels& voxels);

void write_imagej_tiff(PendingFile& file, const OutputVoxels& voxels);

/// Why ImageJ's TIFF cannot hold this, if so.
std::optional<std::string> imagej_obstacle(const Grid& grid, PixelType type);

}  // namespace volmatch::io
