#include <fmt/format.h>

#include <set>

#include "app/cli/batch/batch_plan.h"
#include "app/cli/batch/batch_run.h"
#include "app/cli/batch/series_frames.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/files.h"
#include "app/cli/json_file.h"
#include "app/cli/registration/registration_options.h"
#include "app/library/jobs/stopwatch.h"
#include "io/output_file.h"

namespace volmatch::app {
namespace {

struct WallTimes {
  /// Until the first pair began.
  double start = 0;
  double total = 0;
};

ExitStatus conclude(const BatchRun& batch, const Workers& workers, WallTimes wall, const CommonOptions& common) {
  int pairs = 0, failed = 0, forced = 0;
  for (const std::optional<PairRecord>& record : batch.records()) {
    pairs += int(record.has_value());
    failed += int(record && record->status != ExitStatus::kDone);
    forced += int(record && record->is_forced());
  }
  const ExitStatus status = failed == 0 ? ExitStatus::kDone : ExitStatus::kDifferent;
  Json summary = new_summary(
      status, {{"pairs", pairs}, {"failed", failed}, {"skipped", batch.skipped()}, {"device", workers.all()[0]->id()}});
  for (const Executor* worker : workers.all()) summary["workers"].push_back(worker->id());
  summary.update(batch.totals());
  summary["seconds"].update({{"start", wall.start}, {"total", wall.total}});
  write_json(common.json, summary);
  console::note(fmt::format("{} of {} pairs matched, in {:.2f} s; {} were done already", pairs - failed - forced, pairs,
                            wall.total, batch.skipped()));
  return status;
}

void write_corrected(const SeriesFrames& series, const Records& records) {
  if (std::ranges::all_of(records, [](const auto& record) { return record->has_outputs(); })) {
    series.write_corrected();
    console::note("Wrote " + series.corrected_file().string());
  } else {
    console::fail(series.corrected_file().string() + " is not written, because some frames failed");
  }
}

class BatchCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("INPUT", "", options_.input, "A 4D volume, or a table with the columns fixed and moving");
    arguments.section("Outputs");
    arguments.output("DIR", options_.folder, "Gets summary.csv, NAME/field.nrrd and NAME/result.json");
    for (Extra& extra : extras_)
      arguments.flag(extra.option, extra.wanted,
                     fmt::format("Also write NAME/{}{}", extra.name,
                                 extra.file == &PairFiles::warped ? ", or the corrected series" : ""));
    declare_warped_options(arguments, options_.warped);
    arguments.section("Batch");
    arguments.number("--reference", reference_, {0, 1'000'000},
                     "The frame of a 4D volume that all are registered to (0)");
    arguments.flag("--incremental", options_.incremental,
                   "For large deformations: reach each scan by way of the one before it");
    arguments.flag("--chain", options_.chain, "Only start at the pose of the last row with the same fixed volume");
    arguments.value("--shard", "I/N", "Do only every Nth pair, from the Ith on; all shards share DIR",
                    [this](const std::string& text) { options_.shard = Shard::parse(text); });
    arguments.number("--workers", per_device_, {1, 64},
                     "Pairs that each device computes at a time (1; for small frames on a GPU, 4)");
    registration_.declare(arguments);
    arguments.path("--fixed-mask", "IMAGE", options_.files.fixed_mask, "The fixed mask of rows that give none");
    arguments.path("--moving-mask", "IMAGE", options_.files.moving_mask, "Likewise for the moving volume");
    arguments.input_options();
    arguments.output_options();
    arguments.device_options();
    arguments.examples(
        "  volmatch batch pairs.csv -o results --warped\n"
        "  volmatch batch bold.nii.gz -o motion --model rigid --warped\n"
        "  volmatch batch loading_steps.csv -o results --incremental");
  }

  ExitStatus run(const CommonOptions& common) override {
    const Stopwatch total;
    if (options_.chain && options_.incremental)
      throw UsageError("--incremental follows the pose too; leave out --chain");
    Workers& workers = workers_.emplace(common);
    options_.files.initial = registration_.initial_file();
    options_.files.field = "field.nrrd";
    for (const Extra& extra : extras_) options_.files.*extra.file = extra.wanted ? extra.name : "";
    if (reference_ >= 0) options_.reference = reference_;
    RegistrationSettings settings = registration_.settings(common);
    std::optional<SeriesFrames> series;
    if (names_series(options_.input, common)) series.emplace(options_, common);
    if (options_.reference && !series)
      throw UsageError("--reference is for a 4D volume; a list names its fixed volumes");
    const Path corrected = series ? series->corrected_file() : Path();
    settings.with_dense_field = !corrected.empty() && settings.model == Model::kDeformable;
    const std::vector<PairTask> tasks =
        series ? plan_series(options_, series->count(), settings, common) : plan_batch(options_, settings, common);
    const Path summary_file = options_.folder / io::kBatchSummaryName;
    const auto source = [&](std::size_t index) {
      return series ? series->source_of(int(index)) : open_pair(tasks[index].files, common);
    };
    const auto job = [&](std::size_t index, std::unique_ptr<PairSource> volumes) {
      return std::make_unique<PairJob>(tasks[index].files, std::move(volumes), settings, options_.warped, common);
    };
    const auto scan = [&](std::size_t index) {
      return series ? series->scan_of(int(index)) : Scan::read(PairHeaders::of_pair(tasks[index].files, common));
    };
    BatchRun batch(tasks, settings, {source, job, scan});
    const int faults = batch.announce_faults();
    if (series && !common.dry_run) series->read();
    start_workers(series);
    if (!common.dry_run) io::make_folder(options_.folder);
    protect_inputs(tasks, {summary_file, corrected}, common);
    if (common.dry_run) {
      Needs needs = batch.needs(*workers.all()[0]);
      if (series) needs.inputs += series->bytes();
      if (!corrected.empty()) needs.outputs += series->bytes();
      report_dry_run(common, *workers.all()[0], needs);
      return faults == 0 ? ExitStatus::kDone : ExitStatus::kDifferent;
    }

    if (series) series->check_output();
    write_batch_summary(summary_file, tasks, batch.records(), /*is_final=*/false);
    const double start = total.seconds();
    batch.run(workers, /*resumes=*/corrected.empty());
    write_batch_summary(summary_file, tasks, batch.records(), /*is_final=*/true);
    if (!corrected.empty()) write_corrected(*series, batch.records());
    return conclude(batch, workers, {.start = start, .total = total.seconds()}, common);
  }

 private:
  void start_workers(const std::optional<SeriesFrames>& series) {
    // With a small frame, a GPU mostly waits for the host.
    constexpr std::int64_t kSmallFrame = 2'000'000;
    const bool has_small_frames = series && series->headers().fixed.grid().voxels() <= kSmallFrame;
    workers_->wait_until_ready(per_device_ > 0 ? per_device_ : has_small_frames ? 4 : 1, greater(1, per_device_));
  }

  void protect_inputs(const std::vector<PairTask>& tasks, std::vector<Path> outputs,
                      const CommonOptions& common) const {
    std::set<Path> inputs{options_.input};
    for (const PairTask& task : tasks) {
      for (const Path& input : task.files.inputs()) inputs.insert(input);
      for (const Path& output : task.files.outputs()) outputs.push_back(output);
      outputs.push_back(task.result_file());
    }
    check_files({inputs.begin(), inputs.end()}, outputs, common);
  }

  struct Extra {
    const char* option;
    const char* name;
    Path PairFiles::*file;
    bool wanted = false;
  };
  std::vector<Extra> extras_{{"--warped", "warped.nrrd", &PairFiles::warped},
                             {"--inverse", "inverse.nrrd", &PairFiles::inverse},
                             {"--report", "report.html", &PairFiles::report},
                             {"--confidence", "confidence.nrrd", &PairFiles::confidence},
                             {"--uncertainty", "uncertainty.nrrd", &PairFiles::uncertainty},
                             {"--transform", "transform.tfm", &PairFiles::transform}};
  BatchOptions options_;
  RegistrationOptions registration_;
  /// Negative unless given.
  int per_device_ = -1, reference_ = -1;
  std::optional<Workers> workers_;
};

}  // namespace

std::unique_ptr<Command> make_batch_command() { return std::make_unique<BatchCommand>(); }

}  // namespace volmatch::app
