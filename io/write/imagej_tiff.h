// ImageJ's hyperstacks. ImageJ reads only the first page's header, and needs all pixels in one block after it, which
// libtiff cannot write.
#pragma once

#include <optional>
#include <string>

#include "io/write/output_voxels.h"
#include "io/write/pending_file.h"

namespace volmatch::io {

/// The bytes of a file before its pixels, and those after them.
std::pair<std::string, std::string> imagej_frame(const OutputVoxels& voxels);

void write_imagej_tiff(PendingFile& file, const OutputVoxels& voxels);

/// Why ImageJ's TIFF cannot hold this, if so.
std::optional<std::string> imagej_obstacle(const Grid& grid, PixelType type);

}  // namespace volmatch::io
