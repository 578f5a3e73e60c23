// Chooses and starts the processor.
#pragma once

#include <future>

#include "app/cli/options.h"
#include "core/compute/executor.h"
#include "core/message.h"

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
    Message why_no_gpu;
  };
  std::future<Choice> starting_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace volmatch::app
