// OME-TIFF in one file, which is a BigTIFF from 4 GiB on.
#pragma once

#include "io/write/tiff_layout.h"

namespace volmatch::io {

/// Its pages run through the slices, then the frames, then the channels.
PlainFrame ome_tiff_frame(const OutputVoxels& voxels);

/// Why OME-TIFF cannot hold this, if so.
std::optional<std::string> ome_tiff_obstacle(const Grid& grid, PixelType type);

}  // namespace volmatch::io
