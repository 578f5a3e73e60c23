// Chooses and starts the processor.
#pragma once

#include <future>

#include "app/options.h"
#include "core/executor.h"
#include "core/memory_plan.h"

namespace volmatch::app {

/// Starts in the background, since a GPU needs about as long as reading the files does.
class Device {
 public:
  /// Call before `executor`.
  void start(const CommonOptions& common);
  /// Waits, and says once which processor it is. Throws DeviceError if --device names one that cannot be used.
  Executor& executor();

 private:
  struct Choice {
    std::unique_ptr<Executor> executor;
    std::string why_no_gpu;
  };
  std::future<Choice> starting_;
  std::unique_ptr<Executor> executor_;
};

/// What a job needs, in bytes.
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
