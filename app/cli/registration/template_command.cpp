#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "app/cli/registration/registration_options.h"
#include "volmatch/template.h"

namespace volmatch::app {
namespace {

class TemplateCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.paths("VOLUME", volumes_, "Two or more volumes of the same kind, in any pose and range of values");
    arguments.section("Outputs");
    arguments.output("DIR", options_.folder, "Gets template.nrrd, summary.csv and NAME/field.nrrd");
    arguments.flag("--warped", options_.warped, "Also write NAME/warped.nrrd, the volume on the template");
    arguments.flag("--inverse", options_.inverse, "Also write NAME/inverse.nrrd");
    arguments.flag("--report", options_.report, "Also write report.html, with the spread and the outliers");
    declare_warped_options(arguments, registration_);
    declare_fit_options(arguments, registration_);
    arguments.input_options();
    arguments.output_options();
    arguments.device_options();
    declare_workers(arguments, options_.workers);
    arguments.examples(
        "  volmatch template scans/*.nii.gz -o study --report\n"
        "  volmatch template scans/*.nii.gz -o study --model affine --warped");
  }

  ExitStatus run(const CommonOptions& common) override {
    options_.dry_run = common.dry_run;
    return finish_with(
        common, api::build_template(volumes_, options_, registration_, showing_progress(common, "Template")).summary);
  }

 private:
  std::vector<api::Volume> volumes_;
  api::TemplateOptions options_;
  api::RegistrationOptions registration_;
};

}  // namespace

std::unique_ptr<Command> make_template_command() { return std::make_unique<TemplateCommand>(); }

}  // namespace volmatch::app
