// Chooses and starts the processor.
#pragma once

#include <future>

#include "app/library/jobs/job_options.h"
#include "core/compute/executor.h"

namespace volmatch {

/// Starts in the background, since a GPU needs about as long as reading the files does.
class Device {
 public:
  /// Call before `executor`.
  void start(const JobOptions& options);
  /// Waits, and says once which processor it is. Throws DeviceError if the options name one that cannot be used.
  Executor& executor();

 private:
  struct Choice {
    std::unique_ptr<Executor> executor;
    Message why_no_gpu;
  };
  Client::Listener note_;
  std::future<Choice> starting_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace volmatch
