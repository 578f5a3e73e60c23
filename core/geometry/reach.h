// Which voxels of one volume a part of another can need.
#pragma once

#include <functional>

#include "core/geometry/grid.h"

namespace volmatch {

/// The voxels of `to` around where `map`, which is physical and smooth, takes those of `from`, and `margin` more. If
/// none lies there, these are the nearest.
Box reached_box(const Grid& from, const std::function<Double3(Double3)>& map, const Grid& to, Int3 margin);

/// The voxels of `to` under those of `from`, which has the same axes.
Box box_under(const Grid& from, const Grid& to);

}  // namespace volmatch
