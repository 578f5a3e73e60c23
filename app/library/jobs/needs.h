// The memory that a job needs.
#pragma once

#include "app/library/jobs/job_options.h"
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

/// Prints them, and returns the summary of a dry run. Throws DeviceError if the host cannot meet them.
std::string report_needs(const Needs& needs, const Executor& executor, const Client& client);

}  // namespace volmatch
