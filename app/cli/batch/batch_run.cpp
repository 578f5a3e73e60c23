#include "app/cli/batch/batch_run.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include <future>
#include <utility>

#include "app/cli/console.h"
#include "app/cli/registration/pair_job.h"
#include "core/available_memory.h"

namespace volmatch::app {

struct BatchRun::Pair {
  /// Either of these, until the pair is settled.
  std::unique_ptr<PairJob> job;
  std::optional<Error> fault;
  bool skipped = false;

  /// Where the next scan of a series starts. It is known before this one's files are written.
  std::promise<std::optional<Affine>> handover;
  std::shared_future<std::optional<Affine>> next_start = handover.get_future();
  bool has_handed_over = false;

  void hand_over(const std::optional<Affine>& start) {
    if (!std::exchange(has_handed_over, true)) handover.set_value(start);
  }
};

BatchRun::BatchRun(const std::vector<PairTask>& tasks, const JobMaker& make_job)
    : tasks_(tasks), pairs_(tasks.size()), records_(tasks.size()) {
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tasks[index].in_shard) own_.push_back(index);
  }
  tbb::parallel_for_each(own_, [&](std::size_t index) {
    try {
      pairs_[index].job = make_job(index);
    } catch (...) {
      pairs_[index].fault = current_error();
    }
  });
}

BatchRun::~BatchRun() = default;

int BatchRun::announce_faults() const {
  int faults = 0;
  for (const std::size_t index : own_) {
    if (const std::optional<Error>& fault = pairs_[index].fault) {
      console::fail({tasks_[index].name, " failed: ", fault->message()});
      ++faults;
    }
  }
  return faults;
}

Needs BatchRun::needs(Executor& executor) const {
  Needs largest;
  std::int64_t outputs = 0;
  for (const std::size_t index : own_) {
    if (!pairs_[index].job) continue;
    try {
      const Needs needs = pairs_[index].job->needs(executor);
      outputs += needs.outputs;
      if (needs.host(executor) > largest.host(executor)) largest = needs;
    } catch (const Error&) {
      // This pair is too large, and fails alone when its turn comes.
    }
  }
  largest.outputs = outputs;
  return largest;
}

void BatchRun::run(Workers& workers, bool resumes) {
  resumes_ = resumes;
  // Each lane takes the next pair and sees it through. While one computes, one reads and one writes.
  Executor& first = *workers.all()[0];
  const std::int64_t affordable = available_host_memory() / greater<std::int64_t>(1, needs(first).host(first) / 4 * 5);
  const std::int64_t lanes = clamped<std::int64_t>(affordable, 1, 3 * std::ssize(workers.all()));
  console::detail(fmt::format("Up to {} pairs are in memory at a time", lanes));
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> running(lanes);
  for (std::future<void>& lane : running) {
    lane = std::async(std::launch::async, [&] {
      for (std::size_t turn = next++; turn < own_.size(); turn = next++) settle(own_[turn], workers);
    });
  }
  for (std::future<void>& lane : running) lane.get();
}

void BatchRun::settle(std::size_t index, Workers& workers) {
  Pair& pair = pairs_[index];
  PairRecord record;
  try {
    if (pair.fault) throw Error(*pair.fault);
    record = register_unless_done(index, workers);
  } catch (...) {
    pair.hand_over(start_of(index));
    record = write_failure(tasks_[index], current_error());
  }
  // The pairs of a study mostly have one size.
  if (pair.job) keep_for_reuse(pair.job->take_memory());
  pair.job.reset();
  announce(index, record);
  records_[index] = std::move(record);
}

PairRecord BatchRun::register_unless_done(std::size_t index, Workers& workers) {
  const PairTask& task = tasks_[index];
  Pair& pair = pairs_[index];
  // Before the voxels are read, so that a file that changes meanwhile is registered again next time.
  const std::string inputs = pair.job->source().checksum();
  const std::optional<PairRecord> earlier = resumes_ ? read_record(task) : std::nullopt;
  if (earlier && earlier->inputs == inputs && earlier->outputs == checksums_of_outputs(task.files) &&
      earlier->start == checksum_of_start(start_of(index))) {
    pair.skipped = true;
    pair.hand_over(earlier->status == ExitStatus::kDone ? earlier->linear : start_of(index));
    return *earlier;
  }
  PairJob& job = *pair.job;
  job.read(std::launch::deferred);
  const std::optional<Affine> start = start_of(index);
  if (start) job.start_from(*start);
  workers.lend([&](Executor& executor) { job.compute(executor, console::progress(task.name)); });
  pair.hand_over(job.status() == ExitStatus::kDone ? job.result().linear : start);
  PairRecord record = write_outputs(task, job, inputs, checksum_of_start(start));
  add_to_totals(job.summary());
  return record;
}

void BatchRun::add_to_totals(const Json& summary) {
  const std::lock_guard lock(totals_mutex_);
  Json& seconds = totals_["seconds"];
  for (const char* phase : {"read", "compute", "write"})
    seconds[phase] = double(seconds[phase]) + double(summary["seconds"][phase]);
  if (!summary.contains("launches")) return;
  totals_["launches"] = totals_.value("launches", std::int64_t{0}) + std::int64_t(summary["launches"]);
  totals_["longest_launch_ms"] = greater(totals_.value("longest_launch_ms", 0.0), double(summary["longest_launch_ms"]));
}

std::optional<Affine> BatchRun::start_of(std::size_t index) const {
  const std::optional<std::size_t> previous = tasks_[index].previous;
  return previous ? pairs_[*previous].next_start.get() : std::nullopt;
}

void BatchRun::announce(std::size_t index, const PairRecord& record) {
  const Pair& pair = pairs_[index];
  const std::string heading =
      fmt::format("[{}/{}] {} {}", ++settled_, own_.size(), tasks_[index].name, record.outcome());
  skipped_ += int(pair.skipped);
  if (record.status == ExitStatus::kDone) {
    console::note(heading + (pair.skipped ? " in an earlier run"
                                          : fmt::format(", similarity {:.3f}, in {:.2f} s", record.similarity_after,
                                                        record.seconds)));
  } else if (!pair.fault) {
    console::fail(heading + ": " + record.reason);
  }
}

}  // namespace volmatch::app
