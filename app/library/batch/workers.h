// The processors of a batch, each of which registers one pair at a time.
#pragma once

#include <tbb/concurrent_queue.h>

#include <deque>

#include "app/library/api/call.h"

namespace volmatch {

class Workers {
 public:
  /// Starts the first in the background.
  explicit Workers(const JobOptions& options) : options_(options) { calls_.emplace_back(options); }
  /// Starts the others: on every visible GPU, unless the options name one processor. Throws DeviceError.
  void wait_until_ready(int per_gpu, int on_cpu);

  /// These need `wait_until_ready`.
  const std::vector<Executor*>& all() const { return all_; }
  /// Waits for a free worker, and lends it to `work`.
  void lend(const std::function<void(Executor&)>& work);

 private:
  JobOptions options_;
  std::deque<StartingCall> calls_;
  std::vector<Executor*> all_;
  tbb::concurrent_bounded_queue<Executor*> idle_;
};

}  // namespace volmatch
