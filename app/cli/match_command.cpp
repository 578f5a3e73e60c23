#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/dry_run.h"
#include "app/cli/files.h"
#include "app/cli/json_file.h"
#include "app/library/jobs/device.h"
#include "app/library/jobs/match_job.h"

namespace volmatch::app {
namespace {

class MatchCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIXED", "", fixed_, "The volume whose grid the field has");
    arguments.path("MOVING", "", moving_, "The volume that is searched");
    arguments.output("FIELD", output_, "The displacement of least cost at each voxel");
    arguments.window("--template", patch_, "Voxels that are compared; one number means a cube (9)");
    arguments.window("--search", search_, "Displacements that are tried, likewise (9)");
    arguments.path("--cost", "IMAGE", cost_, "Also write the least cost");
    arguments.number("--step", settings_.step, kStepLimits, "Search only at every Nth voxel");
    arguments.flag("--subvoxel", settings_.subvoxel, "Place each minimum between voxels");
    arguments.choice("--kernel", settings_.kernel, kKernelNames, "How to compute the same result");
    arguments.input_options();
    arguments.output_options();
    arguments.device_options();
    arguments.examples("  volmatch match fixed.nrrd moving.nrrd -o field.nrrd --template 9,9,3 --search 9,9,2");
  }

  ExitStatus run(const CommonOptions& common) override {
    device_.start(common);
    settings_.windows = {patch_.value_or(settings_.windows.patch), search_.value_or(settings_.windows.search)};
    settings_.with_cost = !cost_.empty();
    MatchJob& job = job_.emplace(fixed_, moving_, settings_, common);
    check_files({fixed_, moving_}, {output_, cost_}, common);
    job.check_outputs(output_, cost_);
    if (common.dry_run) {
      report_dry_run(common, device_.executor(), job.needs(device_.executor()));
      return ExitStatus::kDone;
    }
    job.read();
    Executor& executor = device_.executor();
    job.compute(executor, console::progress("Searching"));
    job.write(output_, cost_);
    const Json summary = job.summary();
    write_json(common.json, summary);
    console::note(fmt::format("Wrote {} in {:.2f} s, {:.3f} s of it searching with the {} kernel", output_.string(),
                              summary["seconds"]["total"].get<double>(), summary["seconds"]["compute"].get<double>(),
                              summary["kernel"].get<std::string>()));
    return ExitStatus::kDone;
  }

 private:
  Path fixed_, moving_, output_, cost_;
  std::optional<Int3> patch_, search_;
  MatchSettings settings_;
  Device device_;
  std::optional<MatchJob> job_;
};

}  // namespace

std::unique_ptr<Command> make_match_command() { return std::make_unique<MatchCommand>(); }

}  // namespace volmatch::app
