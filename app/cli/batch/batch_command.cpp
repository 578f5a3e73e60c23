#include <fmt/format.h>

#include <set>

#include "app/cli/batch/batch_plan.h"
#include "app/cli/batch/batch_run.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/files.h"
#include "app/cli/registration/registration_options.h"
#include "app/cli/stopwatch.h"
#include "app/cli/summary.h"
#include "io/output_file.h"

namespace volmatch::app {
namespace {

struct WallTimes {
  /// Until the first pair began.
  double start = 0;
  double total = 0;
};

ExitStatus conclude(const BatchRun& batch, const Workers& workers, WallTimes wall, const CommonOptions& common) {
  int pairs = 0, failed = 0;
  for (const std::optional<PairRecord>& record : batch.records()) {
    pairs += int(record.has_value());
    failed += int(record && record->status != ExitStatus::kDone);
  }
  const ExitStatus status = failed == 0 ? ExitStatus::kDone : ExitStatus::kDifferent;
  Json summary = new_summary(
      status, {{"pairs", pairs}, {"failed", failed}, {"skipped", batch.skipped()}, {"device", workers.all()[0]->id()}});
  for (const Executor* worker : workers.all()) summary["workers"].push_back(worker->id());
  summary.update(batch.totals());
  summary["seconds"].update({{"start", wall.start}, {"total", wall.total}});
  write_json(common.json, summary);
  console::note(fmt::format("{} of {} pairs matched, in {:.2f} s; {} were done already", pairs - failed, pairs,
                            wall.total, batch.skipped()));
  return status;
}

class BatchCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("PAIRS.csv", "", options_.list, "Columns: fixed, moving; optionally name, fixed_mask, moving_mask");
    arguments.section("Outputs");
    arguments.output("DIR", options_.folder, "Gets summary.csv, NAME/field.nrrd and NAME/result.json");
    for (Extra& extra : extras_)
      arguments.flag(extra.option, extra.wanted, fmt::format("Also write NAME/{}", extra.name));
    arguments.section("Batch");
    arguments.flag("--chain", options_.chain, "Start at the pose of the last row with the same fixed volume");
    arguments.value("--shard", "I/N", "Do only every Nth pair, from the Ith on; all shards share DIR",
                    [this](const std::string& text) { options_.shard = Shard::parse(text); });
    arguments.number("--workers", per_device_, 1, 64, "Pairs that each device computes at a time (1)");
    registration_.declare(arguments);
    arguments.path("--fixed-mask", "IMAGE", options_.files.fixed_mask, "The fixed mask of rows that give none");
    arguments.path("--moving-mask", "IMAGE", options_.files.moving_mask, "Likewise for the moving volume");
    arguments.input_options();
    arguments.output_options();
    arguments.device_options();
    arguments.examples(
        "  volmatch batch pairs.csv -o results --warped\n"
        "  volmatch batch loading_steps.csv -o results --chain --shard 2/8");
  }

  ExitStatus run(const CommonOptions& common) override {
    const Stopwatch total;
    Workers& workers = workers_.emplace(common, per_device_);
    options_.files.initial = registration_.initial_file();
    options_.files.field = "field.nrrd";
    for (const Extra& extra : extras_) options_.files.*extra.file = extra.wanted ? extra.name : "";
    const RegistrationSettings settings = registration_.settings(common);
    const std::vector<PairTask> tasks = plan_batch(options_, settings, common);
    const Path summary_file = options_.folder / io::kBatchSummaryName;
    BatchRun batch(tasks, settings, common);
    const int faults = batch.announce_faults();
    workers.wait_until_ready();
    if (!common.dry_run) io::make_folder(options_.folder);
    protect_inputs(tasks, summary_file, common);
    if (common.dry_run) {
      report_dry_run(common, *workers.all()[0], batch.needs(*workers.all()[0]));
      return faults == 0 ? ExitStatus::kDone : ExitStatus::kDifferent;
    }

    write_batch_summary(summary_file, tasks, batch.records(), /*is_final=*/false);
    const double start = total.seconds();
    batch.run(workers);
    write_batch_summary(summary_file, tasks, batch.records(), /*is_final=*/true);
    return conclude(batch, workers, {.start = start, .total = total.seconds()}, common);
  }

 private:
  void protect_inputs(const std::vector<PairTask>& tasks, const Path& summary_file, const CommonOptions& common) const {
    std::set<Path> inputs{options_.list};
    std::vector<Path> outputs{summary_file};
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
                             {"--transform", "transform.tfm", &PairFiles::transform}};
  BatchOptions options_;
  RegistrationOptions registration_;
  int per_device_ = 1;
  std::optional<Workers> workers_;
};

}  // namespace

std::unique_ptr<Command> make_batch_command() { return std::make_unique<BatchCommand>(); }

}  // namespace volmatch::app
