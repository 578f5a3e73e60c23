// Refines a coarse result at full resolution in overlapping tiles, and blends them.
#pragma once

#include "core/registration/layout.h"
#include "core/registration/output/node_result.h"

namespace volmatch {

/// `coarse` and the result are in the memory of `host`. Sets `layout.plan`'s tiles to those that were used.
NodeResult refine_in_tiles(Executor& executor, Executor& host, const Scan& fixed, const Scan& moving, Layout& layout,
                           const NodeResult& coarse, const RegistrationSettings& settings, const Progress& progress);

}  // namespace volmatch
