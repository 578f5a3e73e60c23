// The memory that a job needs.
#pragma once

#include "core/compute/executor.h"
#include "core/compute/memory_plan.h"

namespace volmatch {

/// In bytes.
struct Needs {
  MemoryPlan plan;
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  std::int64_t other_host = 0;

  std::int64_t host(const Executor& executor) const {
    return inputs + other_host + plan.host_bytes + (executor.shares_host_memory() ? plan.working_bytes : 0);
  }
};

}  // namespace volmatch
