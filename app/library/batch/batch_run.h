// Takes a batch's pairs through reading, computing and writing, several at a time, so that the three overlap.
#pragma once

#include <atomic>
#include <mutex>

#include "app/library/batch/batch_summary.h"
#include "app/library/batch/increment.h"
#include "app/library/batch/result_store.h"
#include "app/library/batch/workers.h"
#include "app/library/jobs/summary.h"

namespace volmatch {

class BatchRun {
 public:
  /// Each takes the index of a task.
  struct Makers {
    std::function<std::unique_ptr<PairSource>(std::size_t)> source;
    std::function<std::unique_ptr<PairJob>(std::size_t, std::unique_ptr<PairSource>)> job;
    /// Its moving volume, for the increment that follows it.
    std::function<MaskedScan(std::size_t)> scan;
  };
  /// Makes the jobs of this shard's pairs. `tasks` must outlive this.
  BatchRun(const std::vector<PairTask>& tasks, const RegistrationSettings& settings, Makers makers, Client client);
  ~BatchRun();

  /// Tells of the pairs whose headers cannot be used, and counts them.
  int announce_faults() const;
  /// The memory of the largest pair, and the outputs of all.
  Needs needs(Executor& executor) const;
  /// Roughly how long one core would take for all.
  double core_seconds() const;
  struct Listeners {
    /// Gives the listener for the pair with that name. Either may be empty.
    std::function<api::ProgressListener(const std::string&)> of_pair;
    api::ProgressListener of_batch;
  };
  /// Throws what the store or a listener does, once the pairs at hand have ended.
  void run(Workers& workers, ResultStore& store, Listeners listeners);

  const Records& records() const { return records_; }
  /// Of this shard.
  std::size_t size() const { return own_.size(); }
  int skipped() const { return skipped_; }
  /// The seconds and the launches of the pairs that were registered, summed.
  const Json& totals() const { return totals_; }

 private:
  struct Pair;
  struct Start;
  void settle(std::size_t index, Workers& workers);
  PairRecord register_unless_done(std::size_t index, Workers& workers);
  /// Waits for the previous pair of a chain. With nothing, the pair starts as the options say.
  std::optional<Start> start_of(std::size_t index) const;
  std::optional<Start> start_after(std::size_t index, const PairRecord& record) const;
  void begin_at(const Start& start, std::size_t index);
  void add_to_totals(const Json& summary);
  void announce(std::size_t index, const PairRecord& record);

  const std::vector<PairTask>& tasks_;
  Makers makers_;
  bool is_deformable_;
  Client client_;
  ResultStore* store_ = nullptr;
  Listeners listeners_;
  std::vector<std::size_t> own_;
  std::vector<Pair> pairs_;
  Records records_;
  std::atomic<int> skipped_ = 0;
  std::mutex announcing_;
  int settled_ = 0;
  std::mutex totals_mutex_;
  Json totals_{{"seconds", to_json(Seconds{})}};
};

}  // namespace volmatch
