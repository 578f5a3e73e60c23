// Finds where a field jumps, as at a crack or a slip plane.
#pragma once

#include <vector>

#include "core/compute/executor.h"
#include "core/fields/regions.h"

namespace volmatch {

/// A voxel on the ramp between the two sides of a jump. Both are offsets into the field.
struct RampVoxel {
  std::int64_t voxel;
  /// The nearest voxel of its region that is on no ramp.
  std::int64_t beside;
};

/// A jump is told from a shear band by its width, since either may be the steeper. No ramp leaves its region, and
/// without `regions` all is one. The result is the same with any number of threads.
std::vector<RampVoxel> find_jumps(const Volume& field, const Regions* regions);

/// Whether `find_jumps` would find any, for a field on the executor's device. A bit for each voxel crosses the bus.
bool has_jumps(Executor& executor, const Volume& field, const Regions* regions);

}  // namespace volmatch
