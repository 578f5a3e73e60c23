// The three planes through the middle of a grid, as small pictures with square pixels.
#pragma once

#include <string>
#include <vector>

#include "core/geometry/grid.h"

namespace volmatch::report {

struct MiddlePlane {
  /// The grid's axes along a row and down a column.
  int across, down;
  int width;
  Double3 voxels_in_pixel;
  /// Where each pixel lies in the grid, row by row.
  std::vector<Double3> indices{};

  /// An element of a web page that holds these grey pixels.
  std::string as_image(const std::vector<std::uint8_t>& pixels) const;
};

/// `pixels` is the length of the grid's longest side in the pictures.
std::vector<MiddlePlane> middle_planes(const Grid& grid, int pixels);

}  // namespace volmatch::report
