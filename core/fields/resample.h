// Applies a field to an image.
#pragma once

#include "core/volume.h"

namespace volmatch {

enum class Interpolation {
  kLinear,
  kCubic,   ///< A B-spline through the voxels. Linear near missing voxels. Takes four more bytes a voxel.
  kLabels,  ///< The value that has the most linear weight, so that no new value arises.
};

struct ResampleOptions {
  Interpolation interpolation = Interpolation::kLinear;
  /// The value outside the image.
  double background = 0;
};

/// image(x + field(x)) at the voxels x of `grid`, in the image's voxel type. Beyond the field nothing moves, as in ITK.
/// All three grids have the same unit, and may differ in everything else.
Volume resample(const Volume& image, const Volume& field, const Grid& grid, const ResampleOptions& options = {});

}  // namespace volmatch
