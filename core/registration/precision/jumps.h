// Cracks, slip planes and contacts, which refinement leaves as ramps.
#pragma once

#include "core/registration/precision/comparison.h"

namespace volmatch {

/// Where the field is steep, each node takes the motion of one side, if the images prefer that to the ramp. The sides
/// are read `reach` nodes away, at most 6. Returns whether any ramp is as high as a jump.
bool sharpen_jumps(const ImagePair& pair, TilePass& pass, const Comparison& comparison, int reach,
                   Deformation& deformation);

}  // namespace volmatch
