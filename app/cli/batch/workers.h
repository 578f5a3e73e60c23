// The processors of a batch, each of which registers one pair at a time.
#pragma once

#include <tbb/concurrent_queue.h>

#include "app/cli/options.h"
#include "app/library/jobs/device.h"

namespace volmatch::app {

class Workers {
 public:
  /// Starts the first in the background.
  explicit Workers(const CommonOptions& common);
  /// Starts the others: on every visible GPU, unless --device names one processor. Throws DeviceError.
  void wait_until_ready(int per_gpu, int on_cpu);

  /// These need `wait_until_ready`.
  const std::vector<Executor*>& all() const { return all_; }
  /// Waits for a free worker, and lends it to `work`.
  void lend(const std::function<void(Executor&)>& work);

 private:
  CommonOptions common_;
  Device first_;
  std::vector<std::unique_ptr<Executor>> others_;
  std::vector<Executor*> all_;
  tbb::concurrent_bounded_queue<Executor*> idle_;
};

}  // namespace volmatch::app
