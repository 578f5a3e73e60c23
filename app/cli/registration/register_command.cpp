#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/dry_run.h"
#include "app/cli/files.h"
#include "app/cli/json_file.h"
#include "app/cli/registration/registration_options.h"
#include "app/library/jobs/device.h"
#include "app/library/pair/pair_description.h"
#include "app/library/pair/pair_job.h"

namespace volmatch::app {
namespace {

void print_summary(const Json& summary, const Path& output) {
  const auto figure = [&](const char* group, const char* key) { return summary[group][key].get<double>(); };
  for (const auto& [name, value] : summary["decisions"].items())
    console::detail(fmt::format("Chose {}: {}", name, value.dump()));
  for (const auto& [name, text] : findings_of(summary)) console::note(fmt::format("{:<14}{}", name, text));
  console::note("Verdict       " + verdict_in_words(summary));
  console::note(fmt::format("Wrote {} in {:.2f} s, {:.2f} s of it computing", output.string(),
                            figure("seconds", "total"), figure("seconds", "compute")));
}

class RegisterCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIXED", "", files_.fixed, "The volume whose grid the field has");
    arguments.path("MOVING", "", files_.moving, "The volume that is moved onto it");
    arguments.section("Outputs, of which at least one is needed");
    arguments.path("--output,-o", "FIELD", files_.field,
                   "The displacement field: .nrrd, .nii, .nii.gz, .mha, .vti, .zarr or .dcm");
    arguments.path("--warped", "IMAGE", files_.warped, "The moving volume on the fixed grid");
    arguments.path("--inverse", "FIELD", files_.inverse, "The field that leads back, on the moving grid");
    arguments.path("--report", "FILE.html", files_.report, "One page that shows the result");
    arguments.path("--confidence", "IMAGE", files_.confidence, "How well each place matched, from 0 to 1");
    arguments.path("--uncertainty", "IMAGE", files_.uncertainty,
                   "The predicted error at each place, in the field's unit");
    arguments.path("--transform", "FILE.tfm", files_.transform, "The rigid or affine part; .dcm for a DICOM object");
    declare_warped_options(arguments, warped_);
    options_.declare(arguments);
    arguments.value("--region", "RANGES", "Only these fixed voxels, as X0:X1,Y0:Y1,Z0:Z1 with the ends excluded",
                    [this](const std::string& text) { region_ = parse_region(text); });
    arguments.path("--fixed-mask", "IMAGE", files_.fixed_mask, "Use only the fixed voxels where this is not zero");
    arguments.path("--moving-mask", "IMAGE", files_.moving_mask, "Likewise for the moving volume");
    arguments.input_options();
    arguments.output_options();
    arguments.device_options();
    arguments.examples(
        "  volmatch fixed.nrrd moving.nrrd -o field.nrrd\n"
        "  volmatch ct.nii.gz mr.nii.gz -o field.nii.gz --warped mr_on_ct.nii.gz\n"
        "  volmatch t1.nii.gz bold.nii.gz --frame 0 --model rigid --transform t1_to_epi.tfm");
  }

  ExitStatus run(const CommonOptions& common) override {
    std::vector<Path> outputs = files_.outputs();
    outputs.push_back(common.json);
    std::erase(outputs, Path());
    if (outputs.empty() && !common.dry_run)
      throw UsageError("--output is required, or another output such as --transform; see 'volmatch --help'");
    device_.start(common);
    files_.initial = options_.initial_file();
    RegistrationSettings settings = options_.settings(common);
    settings.region = region_;
    PairJob& job = job_.emplace(files_, open_pair(files_, common), settings, warped_, common);
    job.stand_alone();
    job.check_outputs();
    check_files(files_.inputs(), files_.outputs(), common);
    if (common.dry_run) {
      report_dry_run(common, device_.executor(), job.needs(device_.executor()));
      return ExitStatus::kDone;
    }
    job.read();
    Executor& executor = device_.executor();
    job.compute(executor, console::progress("Registering"));
    job.write();
    const Json summary = job.summary();
    write_json(common.json, summary);
    print_summary(summary, outputs[0] == "-" ? "the summary" : outputs[0]);
    if (job.status() == ExitStatus::kNoMatch)
      console::fail("the volumes did not match: " + summary["reason"].get<std::string>());
    return job.status();
  }

 private:
  PairFiles files_;
  RegistrationOptions options_;
  std::optional<Box> region_;
  WarpedOptions warped_;
  Device device_;
  std::optional<PairJob> job_;
};

}  // namespace

std::unique_ptr<Command> make_register_command() { return std::make_unique<RegisterCommand>(); }

}  // namespace volmatch::app
