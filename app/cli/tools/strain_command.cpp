#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

class StrainCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIELD", "", field_, "A displacement field or, with --like, any transform");
    arguments.output("OUT", options_.out,
                     "One value a voxel, three principal ones, or a tensor's nine. For ParaView, .vti");
    arguments.choice("--measure", options_.measure, kStrainMeasureNames, "The first is the default");
    arguments.path("--mask", "IMAGE", options_.mask, "Measure only where this is not zero, and each label by itself");
    arguments.path("--like", "IMAGE", options_.like, "Measure on this volume's grid (the field's)");
    arguments.number("--window", "N", options_.window, kGaugeLimits, "The gauge length, in voxels of the field (1)");
    arguments.flag("--across-jumps", options_.across_jumps, "Count the opening or slip of a crack as strain");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch strain field.nrrd -o strain.vti\n"
        "  volmatch strain field.nrrd -o volume_change.nii.gz --measure jacobian --mask organs.nii.gz");
  }

  ExitStatus run(const CommonOptions& common) override {
    return finish_with(common, api::strain(field_, options_, common).summary, *options_.out);
  }

 private:
  Path field_;
  api::StrainOptions options_{.returns_image = false};
};

}  // namespace

std::unique_ptr<Command> make_strain_command() { return std::make_unique<StrainCommand>(); }

}  // namespace volmatch::app
