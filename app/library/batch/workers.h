// The processors of a batch, each of which registers one pair at a time, and the threads that feed them.
#pragma once

#include <tbb/concurrent_queue.h>

#include <deque>

#include "app/library/api/call.h"
#include "app/library/jobs/needs.h"

namespace volmatch {

class Workers {
 public:
  /// Starts the first worker in the background, on the device that will finish `core_seconds` of work sooner.
  Workers(const JobOptions& options, double core_seconds) : options_(on_faster_device(options, core_seconds)) {
    calls_.emplace_back(options_);
  }
  /// The options with the device that was chosen.
  const JobOptions& options() const { return options_; }
  /// Waits until the first worker has started. Throws DeviceError.
  Executor& first() { return calls_[0].get(); }
  /// Starts the others: on every visible GPU, unless the options name one processor. Each device gets as many as were
  /// `asked` for, or else as keep it busy with such pairs. There are no more than `pairs` in all.
  void start_others(std::optional<int> asked, const Needs& largest, std::size_t pairs);

  /// These need `start_others`.
  const std::vector<Executor*>& all() const { return all_; }
  /// Waits for a free worker, and lends it to `work`.
  void lend(const std::function<void(Executor&)>& work);

  using Step = std::function<void(std::size_t)>;
  /// Calls `work` for each number below `pairs`, on so many threads that reading, computing and writing overlap.
  /// `then_in_turn` follows for each, one at a time and in their order. Throws what either does, once the pairs at hand
  /// have ended.
  void for_each(std::size_t pairs, const Step& work, const Step& then_in_turn = {}) const;

 private:
  int chosen_number(const Needs& largest);

  JobOptions options_;
  std::deque<StartingCall> calls_;
  std::vector<Executor*> all_;
  tbb::concurrent_bounded_queue<Executor*> idle_;
  std::int64_t lanes_ = 1;
};

}  // namespace volmatch
