#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/registration/registration_options.h"
#include "volmatch/series.h"

namespace volmatch::app {
namespace {

class BatchCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("INPUT", "", input_, "A 4D volume, or a table with the columns fixed and moving");
    arguments.section("Outputs");
    arguments.output("DIR", folder_, "Gets summary.csv, NAME/field.nrrd and NAME/result.json");
    arguments.flag("--warped", options_.warped, "Also write NAME/warped.nrrd, or the corrected series");
    arguments.flag("--inverse", options_.inverse, "Also write NAME/inverse.nrrd");
    arguments.flag("--report", options_.report, "Also write NAME/report.html");
    arguments.flag("--confidence", options_.confidence, "Also write NAME/confidence.nrrd");
    arguments.flag("--uncertainty", options_.uncertainty, "Also write NAME/uncertainty.nrrd");
    arguments.flag("--uncertainty-axes", options_.uncertainty_axes, "Also write NAME/uncertainty_axes.nrrd");
    arguments.flag("--transform", options_.transform,
                   "Also write NAME/transform.tfm; for a linear model, in place of the field");
    arguments.flag("--field", options_.field, "Write NAME/field.nrrd in that case too");
    declare_warped_options(arguments, registration_);
    arguments.section("Batch");
    arguments.value("--reference", "N|mean", "The frame of a 4D volume that all are registered to (0), or their mean",
                    [this](const std::string& text) {
                      if (text == "mean") {
                        options_.reference = api::MeanFrame{};
                      } else {
                        options_.reference = kIndexLimits.parse(text, "--reference");
                      }
                    });
    arguments.flag("--incremental", options_.incremental,
                   "For large deformations: reach each scan by way of the one before it");
    arguments.flag("--chain", options_.chain, "Only start at the pose of the last row with the same fixed volume");
    arguments.text("--shard", "I/N", options_.shard, "Do only every Nth pair, from the Ith on; all shards share DIR");
    declare_workers(arguments, options_.workers);
    declare_registration_options(arguments, registration_);
    arguments.path("--fixed-mask", "IMAGE", registration_.fixed_mask, "The fixed mask of rows that give none");
    arguments.path("--moving-mask", "IMAGE", registration_.moving_mask, "Likewise for the moving volume");
    declare_guidance_options(arguments, registration_);
    arguments.input_options(registration_);
    arguments.output_options();
    arguments.device_options();
    arguments.examples(
        "  volmatch batch pairs.csv -o results --warped\n"
        "  volmatch batch bold.nii.gz -o motion --model rigid --warped\n"
        "  volmatch batch loading_steps.csv -o results --incremental");
  }

  ExitStatus run(const CommonOptions& common) override {
    options_.dry_run = common.dry_run;
    options_.pair_progress = console::progress;
    const api::BatchResult result = api::batch(input_, folder_, options_, registration_, common);
    return finish_with(common, result.summary, result.failed == 0 ? ExitStatus::kDone : ExitStatus::kDifferent);
  }

 private:
  Path input_, folder_;
  api::BatchOptions options_;
  api::RegistrationOptions registration_;
};

}  // namespace

std::unique_ptr<Command> make_batch_command() { return std::make_unique<BatchCommand>(); }

}  // namespace volmatch::app
