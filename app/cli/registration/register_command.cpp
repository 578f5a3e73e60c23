#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/registration/registration_options.h"

namespace volmatch::app {
namespace {

class RegisterCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIXED", "", fixed_, "The volume whose grid the field has");
    arguments.path("MOVING", "", moving_, "The volume that is moved onto it");
    arguments.section("Outputs, of which at least one is needed");
    arguments.path("--output,-o", "FIELD", options_.out,
                   "The displacement field: .nrrd, .nii, .nii.gz, .mha, .vti, .zarr or .dcm");
    arguments.path("--warped", "IMAGE", options_.warped, "The moving volume on the fixed grid");
    arguments.path("--inverse", "FIELD", options_.inverse, "The field that leads back, on the moving grid");
    arguments.path("--report", "FILE.html", options_.report, "One page that shows the result");
    arguments.path("--confidence", "IMAGE", options_.confidence, "How well each place matched, from 0 to 1");
    arguments.path("--uncertainty", "IMAGE", options_.uncertainty,
                   "The predicted error at each place, in the field's unit");
    arguments.path("--uncertainty-axes", "IMAGE", options_.uncertainty_axes, "The predicted error along x, y and z");
    arguments.path("--transform", "FILE.tfm", options_.transform, "The rigid or affine part; .dcm for a DICOM object");
    arguments.path("--body-table", "FILE.csv", options_.body_table, "The turn and the shift of each of --bodies");
    declare_warped_options(arguments, options_);
    declare_registration_options(arguments, options_);
    arguments.text("--region", "RANGES", options_.region,
                   "Only these fixed voxels, as X0:X1,Y0:Y1,Z0:Z1 with the ends excluded");
    arguments.path("--fixed-mask", "IMAGE", options_.fixed_mask, "Use only the fixed voxels where this is not zero");
    arguments.path("--moving-mask", "IMAGE", options_.moving_mask, "Likewise for the moving volume");
    declare_guidance_options(arguments, options_);
    arguments.input_options(options_);
    arguments.output_options();
    arguments.device_options();
    arguments.examples(
        "  volmatch fixed.nrrd moving.nrrd -o field.nrrd\n"
        "  volmatch ct.nii.gz mr.nii.gz -o field.nii.gz --warped mr_on_ct.nii.gz\n"
        "  volmatch t1.nii.gz bold.nii.gz --frame 0 --model rigid --transform t1_to_epi.tfm");
  }

  ExitStatus run(const CommonOptions& common) override {
    if (common.dry_run) return finish_with(common, api::dry_run(fixed_, moving_, options_, common));
    const Path output = first_output(common);
    const api::Result result =
        api::register_volumes(fixed_, moving_, options_, showing_progress(common, "Registering"));
    finish_with(common, result.summary());
    const auto summary = nlohmann::ordered_json::parse(result.summary());
    for (const auto& [name, value] : summary["decisions"].items())
      console::detail(fmt::format("Chose {}: {}", name, value.dump()));
    for (const auto& [name, text] : result.findings()) console::note(fmt::format("{:<14}{}", name, text));
    console::note(fmt::format("Wrote {} in {:.2f} s, {:.2f} s of it computing", output.string(),
                              summary["seconds"]["total"].get<double>(), summary["seconds"]["compute"].get<double>()));
    const auto status = ExitStatus(summary["status"].get<int>());
    if (status == ExitStatus::kNoMatch)
      console::fail("the volumes did not match: " + summary["reason"].get<std::string>());
    return status;
  }

 private:
  /// Throws UsageError if there is none.
  Path first_output(const CommonOptions& common) const {
    const auto file_of = [](const api::Destination& destination) {
      const Path* file = std::get_if<Path>(&destination);
      return file != nullptr ? std::optional(*file) : std::nullopt;
    };
    for (const std::optional<Path>& file :
         {file_of(options_.out), options_.warped, options_.inverse, file_of(options_.confidence), options_.transform,
          options_.report, file_of(options_.uncertainty), file_of(options_.uncertainty_axes), options_.body_table}) {
      if (file) return *file;
    }
    if (common.json.empty())
      throw UsageError("--output is required, or another output such as --transform; see 'volmatch --help'");
    return common.json == "-" ? "the summary" : common.json;
  }

  Path fixed_, moving_;
  api::RegistrationOptions options_{.out = api::Nowhere{}};
};

}  // namespace

std::unique_ptr<Command> make_register_command() { return std::make_unique<RegisterCommand>(); }

}  // namespace volmatch::app
