// Whether a pair is large, and where its bricks lie.
#pragma once

#include "core/compute/tiler.h"
#include "core/registration/settings.h"

namespace volmatch {

/// From the headers alone, so that the plan holds however much of the volumes turns out to be of use.
bool is_large_pair(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// The level on which a large pair with working images of these sizes is seen whole. If it is 0, there are no bricks.
int overview_level(Int3 fixed, Int3 moving, const BrickSizes& sizes);

/// They start at even voxels. Each comes after all that lie before it along every axis.
std::vector<Tile> lay_bricks(Int3 size, const BrickSizes& sizes);

}  // namespace volmatch
