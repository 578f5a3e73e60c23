#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

class WarpCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("IMAGE", "", image_,
                   "The moving volume, or anything that overlays it, with any frames and channels");
    arguments.paths(
        "TRANSFORM", transforms_,
        "One or more fields, linear transforms or B-splines, in the order in which they act on an output point");
    arguments.output("OUT", options_.out, "The image in the fixed volume's place, in its own voxel type");
    arguments.choice("--interpolation", options_.interpolation, kInterpolationNames, "Between voxels");
    arguments.flag("--labels", labels_, "Keep exactly the values of a label map or a mask");
    arguments.path("--like", "IMAGE", options_.like, "Write on this volume's grid (the first field's)");
    arguments.path("--motion", "DIR", options_.motion,
                   "After the list, each frame's own transform from this batch folder");
    arguments.number("--background", "V", options_.background, kBackgroundLimits,
                     "The value outside the image (air for a CT, else 0)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch warp moving.nrrd field.nrrd -o warped.nrrd\n"
        "  volmatch warp organs.nii.gz coarse_field.nrrd -o organs_on_fixed.nii.gz --labels --like fixed.nrrd\n"
        "  volmatch warp epi.nii.gz template_to_t1.nrrd t1_to_epi.tfm -o epi_on_template.nii.gz\n"
        "  volmatch warp bold.nii.gz template_to_epi.nrrd --motion motion -o bold_on_template.nii.gz");
  }

  ExitStatus run(const CommonOptions& common) override {
    if (labels_ && options_.interpolation != api::Interpolation::kLinear)
      throw UsageError("--labels has its own interpolation; leave out --interpolation");
    if (labels_) options_.interpolation = api::Interpolation::kLabels;
    return finish_with(common, api::warp(image_, transforms_, options_, common).summary, *options_.out);
  }

 private:
  Path image_;
  api::Transforms transforms_;
  api::WarpOptions options_{.returns_image = false};
  bool labels_ = false;
};

}  // namespace

std::unique_ptr<Command> make_warp_command() { return std::make_unique<WarpCommand>(); }

}  // namespace volmatch::app
