// Takes a large pair from its overview to the sinks, brick by brick.
#pragma once

#include "core/registration/large/brick.h"

namespace volmatch {

/// Completes the overview's report. The first of `executors` decides how tiles are cut, and others that have too little
/// memory for those stay idle.
void register_bricks(const LargePair& pair, std::span<Executor* const> executors, const Outputs& outputs,
                     Report& report, const Progress& progress);

}  // namespace volmatch
