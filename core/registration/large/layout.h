// Whether a pair is large, and where its bricks lie.
#pragma once

#include "core/compute/tiler.h"
#include "core/registration/large/brick_sizes.h"

namespace volmatch {

/// For working images of these sizes: the level on which the pair is seen whole. It is large if that is above 0.
int overview_level(Int3 fixed, Int3 moving, const BrickSizes& sizes);

/// They start at even voxels. Each comes after all that lie before it along every axis.
std::vector<Tile> lay_bricks(Int3 size, const BrickSizes& sizes);

}  // namespace volmatch
