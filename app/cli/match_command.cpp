#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/device.h"
#include "app/cli/files.h"
#include "app/cli/needs.h"
#include "app/cli/stopwatch.h"
#include "app/cli/summary.h"
#include "core/available_memory.h"
#include "core/search/match.h"
#include "io/write_volume.h"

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
    arguments.number("--step", settings_.step, 1, kMaxAxisVoxels, "Search only at every Nth voxel");
    arguments.flag("--subvoxel", settings_.subvoxel, "Place each minimum between voxels");
    arguments.choice("--kernel", settings_.kernel, {"auto", "block", "sliding"}, "How to compute the same result");
    arguments.input_options();
    arguments.output_options();
    arguments.device_options();
    arguments.examples("  volmatch match fixed.nrrd moving.nrrd -o field.nrrd --template 9,9,3 --search 9,9,2");
  }

  ExitStatus run(const CommonOptions& common) override {
    const Stopwatch total;
    Stopwatch phase;
    device_.start(common);
    settings_.windows = {patch_.value_or(settings_.windows.patch), search_.value_or(settings_.windows.search)};
    settings_.with_cost = !cost_.empty();
    settings_.memory_limit = common.memory;
    const Reading reading(common, {fixed_, moving_});
    const InputVolume fixed_file(fixed_, reading), moving_file(moving_, reading, fixed_file);
    const Grid grid = fixed_file.grid().every(settings_.step);
    check_files({fixed_, moving_}, {output_, cost_}, common);
    io::check_volume_output(output_, grid);
    if (settings_.with_cost) io::check_volume_output(cost_, grid);

    Needs needs{{}, fixed_file.bytes() + moving_file.bytes(), match_result_bytes(fixed_file.grid(), settings_)};
    if (common.dry_run) {
      needs.plan = plan_match(device_.executor(), fixed_file.grid(), settings_);
      report_dry_run(common, device_.executor(), needs);
      return ExitStatus::kDone;
    }
    require_host_memory(needs.inputs + needs.outputs, "this search");
    auto pending = std::async(std::launch::async, [&] { return moving_file.read(); });
    const Volume fixed = fixed_file.read(), moving = pending.get();
    Seconds seconds{.read = phase.lap()};

    Executor& executor = device_.executor();
    needs.plan = plan_match(executor, fixed.grid, settings_);
    require_host_memory(needs.host(executor) - needs.inputs, "this search");
    phase.lap();
    const MatchResult result = match(executor, fixed, moving, settings_, console::progress("Searching"));
    seconds.compute = phase.lap();

    io::write_volume(output_, result.field, {common.compress});
    if (result.cost) io::write_volume(cost_, *result.cost, {common.compress});
    seconds.write = phase.lap();
    seconds.total = total.seconds();

    const char* kernel = result.kernel == SearchKernel::kBlock ? "block" : "sliding";
    Json summary = new_summary(ExitStatus::kDone, describe_run(executor));
    summary.update({{"kernel", kernel},
                    {"template", to_json(settings_.windows.patch)},
                    {"search", to_json(settings_.windows.search)},
                    {"step", settings_.step},
                    {"tiles", needs.plan.tiles},
                    {"seconds", to_json(seconds)}});
    write_json(common.json, summary);
    console::note(fmt::format("Wrote {} in {:.2f} s, {:.3f} s of it searching with the {} kernel", output_.string(),
                              seconds.total, seconds.compute, kernel));
    return ExitStatus::kDone;
  }

 private:
  Path fixed_, moving_, output_, cost_;
  std::optional<Int3> patch_, search_;
  MatchSettings settings_;
  Device device_;
};

}  // namespace

std::unique_ptr<Command> make_match_command() { return std::make_unique<MatchCommand>(); }

}  // namespace volmatch::app
