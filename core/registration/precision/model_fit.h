// Fits a field to normal equations with affine maps in ever smaller windows. A window changes what it inherits only
// where that stands out from the noise. So a rigid sample comes out rigid, one feature does not roughen the field
// elsewhere, and beside a jump the field comes from one side.
#pragma once

#include "core/compute/tiler.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

struct FittedField {
  Floats nodes;
  Floats variance;        ///< The expected squared length of each node's error.
  double resolution = 0;  ///< The shortest wave of half a voxel that keeps 90% of its height, in voxels.
};

/// Throws DeviceError if the tiles for a field of so many nodes would not fit.
void check_room_for_models(const Tiler& tiler, Int3 nodes);

/// `equations` are about changes to `field`, and their weights are about the inverse of the residuals' variance. Both
/// are in the store, as the result is. Each node stays on the side of a jump where `field` has it. From `round` 1
/// on, `field` is the fit of the round before.
FittedField fit_models(const Tiler& tiler, const Floats& equations, const Floats& field, int round, float smoothness,
                       const Tuning& tuning);

}  // namespace volmatch
