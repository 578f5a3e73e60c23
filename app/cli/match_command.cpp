#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "volmatch/registration.h"

namespace volmatch::app {
namespace {

class MatchCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIXED", "", fixed_, "The volume whose grid the field has");
    arguments.path("MOVING", "", moving_, "The volume that is searched");
    arguments.output("FIELD", options_.out, "The displacement of least cost at each voxel");
    arguments.window("--template", options_.template_, "Voxels that are compared; one number means a cube (9)");
    arguments.window("--search", options_.search, "Displacements that are tried, likewise (9)");
    arguments.path("--cost", "IMAGE", options_.cost_out, "Also write the least cost");
    arguments.number("--step", "N", options_.step, kStepLimits, "Search only at every Nth voxel");
    arguments.flag("--subvoxel", options_.subvoxel, "Place each minimum between voxels");
    arguments.choice("--kernel", options_.kernel, kKernelNames, "How to compute the same result");
    arguments.input_options();
    arguments.output_options();
    arguments.device_options();
    arguments.examples("  volmatch match fixed.nrrd moving.nrrd -o field.nrrd --template 9,9,3 --search 9,9,2");
  }

  ExitStatus run(const CommonOptions& common) override {
    if (common.dry_run) return finish_with(common, api::dry_run(fixed_, moving_, options_, common));
    const api::Matches found = api::match(fixed_, moving_, options_, showing_progress(common, "Searching"));
    const auto summary = nlohmann::json::parse(found.summary);
    finish_with(common, found.summary);
    console::note(fmt::format("Wrote {} in {:.2f} s, {:.3f} s of it searching with the {} kernel",
                              options_.out->string(), summary["seconds"]["total"].get<double>(),
                              summary["seconds"]["compute"].get<double>(), summary["kernel"].get<std::string>()));
    return ExitStatus::kDone;
  }

 private:
  Path fixed_, moving_;
  api::MatchOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_match_command() { return std::make_unique<MatchCommand>(); }

}  // namespace volmatch::app
