// The memory that a job needs, and --dry-run, which prints it.
#pragma once

#include "app/cli/options.h"
#include "core/compute/executor.h"
#include "core/compute/memory_plan.h"

namespace volmatch::app {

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

/// Prints the needs on standard output, or as --json. Throws DeviceError if the host cannot meet them.
void report_dry_run(const CommonOptions& common, const Executor& executor, const Needs& needs);

}  // namespace volmatch::app
