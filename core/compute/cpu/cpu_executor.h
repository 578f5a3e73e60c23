// The CPU back end: oneTBB for the threads, Highway for the choice of instruction set.
#pragma once

#include <memory>

#include "core/compute/executor.h"

namespace volmatch {

std::unique_ptr<Executor> make_cpu_executor();

}  // namespace volmatch
