// The parts of both volumes that the registration of a region reads.
#pragma once

#include "core/registration/settings.h"

namespace volmatch {

/// The fixed voxels that the outputs cover: `settings.region`, or else all. The dense field lies on this grid, and the
/// other outputs on its `every(settings.step)`. Throws UsageError if the region is empty or not inside the volume.
Grid region_grid(const Grid& fixed, const RegistrationSettings& settings);

/// Whether only a part of the moving volume is read at first: for a region, or a small volume in a large one. Throws as
/// `region_grid` does.
bool is_sought_in_part(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// The region with the surroundings that hold its faces in place.
Box fixed_part(const Grid& fixed, const RegistrationSettings& settings);

/// Whether the parts of these volumes that are read make a large pair.
bool has_large_parts(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// The grids of those parts: fixed, then moving.
std::pair<Grid, Grid> grids_read(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// Where the start takes the fixed part, and as far around as the search near the start reaches.
Box moving_part(const Grid& fixed_part, const Grid& moving, const RegistrationSettings& settings);

}  // namespace volmatch
