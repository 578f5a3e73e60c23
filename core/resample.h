// Applies a field to an image.
#pragma once

#include "core/volume.h"

namespace volmatch {

/// image(x + field(x)) at the voxels x of `grid`, in the image's voxel type, by linear interpolation. It is 0 outside
/// the image. All three grids have the same unit, and may differ in everything else.
Volume resample(const Volume& image, const Volume& field, const Grid& grid);

}  // namespace volmatch
