// Cracks, slip planes and contacts, which refinement leaves as ramps.
#pragma once

#include "core/registration/precision/comparison.h"

namespace volmatch {

/// Where the field is steep, each node takes the motion of one side, if the images prove that a jump explains them
/// better than the ramp. `jumps` is on level 2, and gets a 1 around each such place. Returns whether it has any.
bool sharpen_jumps(const ImagePair& pair, TilePass& pass, const Comparison& comparison, Deformation& deformation,
                   const Floats& jumps);

}  // namespace volmatch
