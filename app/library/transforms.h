// Applying, chaining, inverting and measuring transforms, from voxels in host memory to voxels in host memory.
// `warp`, `compose`, `invert`, `PointMap` and the comparisons come with it.
#pragma once

#include "core/compute/cpu/cpu_executor.h"
#include "core/fields/compose.h"
#include "core/fields/difference.h"
#include "core/fields/invert.h"
#include "core/fields/point_map.h"
#include "core/fields/strain.h"
#include "core/fields/surface_distance.h"
#include "core/fields/tensor.h"
#include "core/fields/warp.h"

namespace volmatch {

/// The voxels of `moving` that the transform takes those of `fixed` to, and `margin` more.
Box reached_voxels(const Transform& transform, const Grid& fixed, const Grid& moving, int margin = 0);
/// Enough for the spline's filter, and for what the map does between the places where it is tried.
constexpr int kWarpMargin = 32;

/// The labels of a mask that lies on any grid, at the voxels of `grid`.
Regions regions_on(const Workspace& workspace, const Volume& mask, const Grid& grid);

}  // namespace volmatch
