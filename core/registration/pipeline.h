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

/// Writes x ↦ pose(x + deformation(x)) on `grid` as a registration writes its result, and so without folds.
/// `deformation` lies on any grid, and is null for a linear map.
FieldStatistics write_map(Executor& executor, const Grid& grid, const Affine& pose, const Volume* deformation,
                          const RegistrationSettings& settings, const Sinks& sinks);

}  // namespace volmatch
