// A list of pairs or the frames of a series, from their headers to their results.
#pragma once

#include "app/library/batch/batch_run.h"
#include "app/library/batch/series_frames.h"
#include "volmatch/series.h"

namespace volmatch {

class BatchJob {
 public:
  /// Reads all headers. Without a folder, the jobs keep the outputs in `kept`.
  BatchJob(BatchRequest request, const JobOptions& options, const std::vector<GridOutput>& kept = {});

  const BatchRequest& request() const { return request_; }
  const std::vector<PairTask>& tasks() const { return tasks_; }
  const JobOptions& options() const { return options_; }
  /// Null for a list.
  SeriesFrames* series() { return series_ ? &*series_ : nullptr; }
  /// Empty unless a corrected series is asked for.
  Path corrected_file() const { return series_ ? series_->corrected_file() : Path(); }
  BatchRun& pairs() { return *pairs_; }

  /// Waits for the devices. Throws DeviceError.
  void start_workers();
  /// These need `start_workers`.
  std::string dry_run_summary();
  /// A series has been read.
  void prepare_reference();
  void run(ResultStore& store, BatchRun::Listeners listeners);
  /// Tells the user how it went.
  api::BatchResult conclude();

 private:
  Stopwatch total_;
  /// Until the first pair began.
  double start_seconds_ = 0;
  BatchRequest request_;
  JobOptions options_;
  std::optional<Workers> workers_;
  std::optional<SeriesFrames> series_;
  std::vector<PairTask> tasks_;
  std::optional<BatchRun> pairs_;
};

}  // namespace volmatch
