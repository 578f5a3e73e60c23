// The predicted root-mean-square length of the error.
#pragma once

#include "core/compute/image.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

/// On level 1, in the unit of `spacing`, the side of a working voxel. It comes from the precision step's `variance` and
/// its `field` where there is one, and else from the smoothed `differences` of the descriptors.
Floats predict_error(const Floats& differences, const Floats& variance, const Floats& field, double spacing,
                     const Tuning& tuning);

/// The mean over the structure that `differences` show.
double typical_error(const Floats& errors, const Floats& differences);

}  // namespace volmatch
