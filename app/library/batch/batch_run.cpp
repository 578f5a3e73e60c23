#include "app/library/batch/batch_run.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include <future>
#include <utility>

#include "app/library/batch/batch_plan.h"
#include "app/library/pair/pair_job.h"
#include "io/checksum.h"

namespace volmatch {
namespace {

Json describe_increment(const PairTask& earlier, const Verdict& verdict) {
  return {{"from", earlier.name}, {"matched", verdict.matched()}, {"similarity", verdict.similarity_after}};
}

}  // namespace

/// The last pair of a chain that matched.
struct BatchRun::Start {
  std::size_t task;
  Affine linear;
  /// Of all that the next pair takes from it.
  std::string checksum;
};

struct BatchRun::Pair {
  /// Either of these, until the pair is settled.
  std::unique_ptr<PairJob> job;
  std::optional<Error> fault;
  /// The source of `job`, if it follows an earlier scan.
  Increment* increment = nullptr;
  bool skipped = false;

  /// Where the next scan of a series starts. A pose is handed over before this one's files are written.
  std::promise<std::optional<Start>> handover;
  std::shared_future<std::optional<Start>> next_start = handover.get_future();
  bool has_handed_over = false;

  void hand_over(const std::optional<Start>& start) {
    if (!std::exchange(has_handed_over, true)) handover.set_value(start);
  }
};

BatchRun::BatchRun(const std::vector<PairTask>& tasks, const RegistrationSettings& settings, Makers makers,
                   Client client)
    : tasks_(tasks),
      makers_(std::move(makers)),
      is_deformable_(settings.model == Model::kDeformable),
      client_(std::move(client)),
      pairs_(tasks.size()),
      records_(tasks.size()) {
  for (const std::size_t index : in_chain_order(tasks)) {
    if (tasks[index].in_shard) own_.push_back(index);
  }
  tbb::parallel_for_each(own_, [&](std::size_t index) {
    try {
      std::unique_ptr<PairSource> source = makers_.source(index);
      if (tasks[index].is_incremental && tasks[index].previous) {
        auto increment = std::make_unique<Increment>(std::move(source), settings);
        pairs_[index].increment = increment.get();
        source = std::move(increment);
      }
      pairs_[index].job = makers_.job(index, std::move(source));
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
      client_.fail({tasks_[index].name, " failed: ", fault->message()});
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

double BatchRun::core_seconds() const {
  double seconds = 0;
  for (const std::size_t index : own_) {
    if (const PairJob* job = pairs_[index].job.get())
      seconds += core_seconds_of(job->output_grid(), job->source().headers().moving.grid(), job->settings());
  }
  return seconds;
}

void BatchRun::run(Workers& workers, ResultStore& store, Listeners listeners) {
  store_ = &store;
  listeners_ = std::move(listeners);
  workers.for_each(own_.size(), [&](std::size_t turn) {
    try {
      settle(own_[turn], workers);
    } catch (...) {
      // The next pair of its chain may be waiting.
      pairs_[own_[turn]].hand_over(std::nullopt);
      throw;
    }
  });
}

void BatchRun::settle(std::size_t index, Workers& workers) {
  Pair& pair = pairs_[index];
  PairRecord record;
  try {
    if (pair.fault) throw Error(*pair.fault);
    record = register_unless_done(index, workers);
  } catch (...) {
    record = store_->keep_failure(index);
  }
  pair.hand_over(start_after(index, record));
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
  const std::string inputs = store_->checksum_of(pair.job->source());
  const auto checksum_of_start = [&] { return start_of(index) ? start_of(index)->checksum : "none"; };
  const std::optional<PairRecord> earlier = store_->earlier_record(index, inputs);
  if (earlier && earlier->start == checksum_of_start()) {
    pair.skipped = true;
    return *earlier;
  }
  PairJob& job = *pair.job;
  job.read(ReadOrder::kInTurn);
  const std::optional<Start> start = start_of(index);
  if (start) begin_at(*start, index);
  workers.lend([&](Executor& executor) {
    job.compute(executor, Progress(listeners_.of_pair ? listeners_.of_pair(task.name) : nullptr));
  });
  if (!task.is_incremental) pair.hand_over(start_after(index, {.status = job.status(), .linear = job.result().linear}));
  Json extra = Json::object();
  if (start && pair.increment != nullptr)
    extra["increment"] = describe_increment(tasks_[start->task], pair.increment->verdict());
  PairRecord record = store_->keep(index, job, inputs, checksum_of_start(), extra);
  add_to_totals(job.costs());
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

std::optional<BatchRun::Start> BatchRun::start_of(std::size_t index) const {
  const std::optional<std::size_t> previous = tasks_[index].previous;
  return previous ? pairs_[*previous].next_start.get() : std::nullopt;
}

std::optional<BatchRun::Start> BatchRun::start_after(std::size_t index, const PairRecord& record) const {
  if (record.status != ExitStatus::kDone) return start_of(index);
  const PairTask& task = tasks_[index];
  Start start{index, record.linear, checksum_of_pose(record.linear)};
  if (task.is_incremental) {
    const std::string field = task.files.field.empty() ? "" : record.outputs.front();
    start.checksum = io::checksum_of_text(start.checksum + task.request + record.inputs + field);
  }
  return start;
}

void BatchRun::begin_at(const Start& start, std::size_t index) {
  Pair& pair = pairs_[index];
  if (pair.increment == nullptr) return pair.job->start_from(start.linear);
  pair.increment->follow(makers_.scan(start.task), is_deformable_ ? store_->field_of(start.task) : start.linear);
}

void BatchRun::announce(std::size_t index, const PairRecord& record) {
  const Pair& pair = pairs_[index];
  const std::lock_guard one_at_a_time(announcing_);
  const std::string heading =
      fmt::format("[{}/{}] {} {}", ++settled_, own_.size(), tasks_[index].name, record.outcome());
  skipped_ += int(pair.skipped);
  if (record.status == ExitStatus::kDone) {
    client_.note(heading + (pair.skipped ? " in an earlier run"
                                         : fmt::format(", similarity {:.3f}, in {:.2f} s", record.similarity_after,
                                                       record.seconds)));
  } else if (!pair.fault) {
    client_.fail(heading + ": " + record.reason);
  }
  if (listeners_.of_batch) listeners_.of_batch(double(settled_) / double(own_.size()));
}

}  // namespace volmatch
