// A TIFF file with all pixels in one block. ImageJ needs that, it can be written box by box, and libtiff cannot make
// it.
#pragma once

#include <optional>
#include <string>

#include "io/write/box_file.h"

namespace volmatch::io {

struct TiffStyle {
  std::string description;
  /// ImageJ takes the spacing from the resolution tags, and no signed numbers. It reads no BigTIFF, but only needs the
  /// first page's directory.
  bool is_for_imagej = false;
};

/// A page for each slice of each frame and channel.
PlainFrame tiff_frame(const OutputVoxels& voxels, const TiffStyle& style);

/// Why no TIFF stack can hold this, if so.
std::optional<std::string> tiff_obstacle(const Grid& grid, PixelType type);

}  // namespace volmatch::io
