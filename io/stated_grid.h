// Rules for a grid that comes from outside, with a file or with an array.
#pragma once

#include <string>

#include "core/geometry/grid.h"

namespace volmatch::io {

/// Why the grid cannot be used, such as "an axis has zero spacing". Empty if it can.
std::string geometry_fault(const Grid& grid);

bool is_invertible(const Affine& map);

/// The same origin and directions, in millimetres, with this spacing.
Grid with_spacing(const Grid& grid, Double3 millimetres);

}  // namespace volmatch::io
