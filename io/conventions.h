// What readers and writers of the formats must agree on.
#pragma once

#include <array>
#include <string_view>

#include "core/grid.h"

namespace volmatch::io {

/// Its own inverse.
constexpr Mat3<double> kLpsFromRas = Mat3<double>::diagonal({-1, -1, 1});

/// The codes of each PixelType, in its order.
constexpr std::array<int, 10> kNiftiTypes = {2, 256, 512, 4, 768, 8, 1280, 1024, 16, 64};

/// ITK rescales a NIfTI file whose unit code is not millimetres, but no other format. So that outputs overlay their
/// inputs, other units follow this text in the description instead.
constexpr std::string_view kNiftiUnitPrefix = "length unit: ";

/// How far the two maps place any voxel of `grid` apart, in voxels.
inline double largest_offset(const Grid& grid, const Affine& physical_from_index) {
  const Affine twin = grid.index_from_physical() * physical_from_index;
  double largest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 index = corner_index(grid.size, corner);
    largest = greater(largest, length(twin(index) - index));
  }
  return largest;
}

}  // namespace volmatch::io
