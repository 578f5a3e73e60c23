// The memory that a registration takes.
#pragma once

#include "core/compute/memory_plan.h"
#include "core/compute/tiler.h"
#include "core/registration/settings.h"

namespace volmatch {

inline std::int64_t memory_limit(const Executor& executor, const RegistrationSettings& settings) {
  return settings.memory_limit.value_or(executor.usable_memory());
}

/// The most that a pair with these grids takes, without its inputs and sinks. Throws DeviceError if the executor's
/// memory is too little even for tiles. Of a source that is not in memory, the registration also keeps what it reads if
/// that is at most `settings.bricks.most_whole_voxels`.
MemoryPlan plan_memory(Executor& executor, const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// For working images of these sizes, which are not large.
Tiler tiler_for(Executor& executor, Int3 fixed, Int3 moving, const RegistrationSettings& settings);

/// Whether a GPU has room for a second brick, which it computes while the host reads or writes the first.
bool takes_two_bricks(Executor& executor, const std::vector<Tile>& bricks, Int3 moving,
                      const RegistrationSettings& settings);

/// Throws InputError if the volume is beyond the limit.
void check_size(const Grid& grid);

}  // namespace volmatch
