// The registration: one sequence of steps for every size, from two sources to a sink.
#pragma once

#include "core/registration/memory.h"
#include "core/registration/prepare/prepared_image.h"
#include "core/registration/region.h"
#include "core/registration/report.h"

namespace volmatch {

/// Both grids have the same unit. The bricks of a large pair are shared out among `executor` and `helpers`, with the
/// same bytes whatever their number. Each takes the memory of `plan_memory` and has a thread, which reads the sources
/// and writes the sinks. `progress` is told on the caller's thread.
Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress = {},
                     std::span<Executor* const> helpers = {});

}  // namespace volmatch
