// Cracks, slip planes and contacts, which refinement leaves as ramps.
#pragma once

#include "core/registration/precision/comparison.h"

namespace volmatch {

/// Where the field is steep, each node takes the motion of one side, if the images prefer that to the ramp.
void sharpen_jumps(const ImagePair& pair, TilePass& pass, const Comparison& comparison, Deformation& deformation);

}  // namespace volmatch
