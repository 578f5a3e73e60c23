// Shares jobs out among executors, and takes their results in order, so that their number changes only the time.
#pragma once

#include <span>

#include "core/compute/executor.h"
#include "core/progress.h"

namespace volmatch {

/// Calls its last argument once, which returns when all jobs before it are done.
using TurnJob =
    std::function<void(std::size_t index, Executor&, const Progress&, const std::function<void()>& await_turn)>;

/// Each executor has a thread, and the first the caller's, from which alone `progress` is told. The first exception
/// stops the other jobs, and is passed on.
void run_in_turn(std::span<Executor* const> executors, std::size_t jobs, const TurnJob& job, const Progress& progress);

}  // namespace volmatch
