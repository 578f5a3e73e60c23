#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/tools/background.h"
#include "app/cli/tools/tool_summary.h"
#include "app/cli/tools/transform_input.h"
#include "core/available_memory.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/fields/warp.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

class WarpCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("IMAGE", "", image_, "The moving volume, or anything that overlays it");
    arguments.paths("TRANSFORM", transforms_, "Fields and linear transforms, from the one at the output's end on");
    arguments.output("OUT", output_, "The image in the fixed volume's place, in its own voxel type");
    arguments.choice("--interpolation", options_.interpolation, {"linear", "cubic"}, "Between voxels");
    arguments.flag("--labels", labels_, "Keep exactly the values of a label map or a mask");
    arguments.path("--like", "IMAGE", like_, "Write on this volume's grid (the first field's)");
    background_.declare(arguments, "The value outside the image (0)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch warp moving.nrrd field.nrrd -o warped.nrrd\n"
        "  volmatch warp organs.nii.gz coarse_field.nrrd -o organs_on_fixed.nii.gz --labels --like fixed.nrrd\n"
        "  volmatch warp epi.nii.gz template_to_t1.nrrd t1_to_epi.tfm -o epi_on_template.nii.gz");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    if (labels_ && options_.interpolation != Interpolation::kLinear) {
      throw UsageError("--labels has its own interpolation; leave out --interpolation");
    }
    if (labels_) options_.interpolation = Interpolation::kLabels;
    const Reading reading(common, {image_, like_});
    TransformInput input(transforms_, like_, reading);
    const InputVolume image_file = input.open(image_, reading);
    const PixelType type = image_file.header().type;
    background_.check(type);
    const Grid grid = input.output_grid();
    check_files(with_transforms({image_, like_}, transforms_), {output_}, common);
    io::check_volume_output(output_, grid);
    require_host_memory(input.bytes() + image_file.bytes() + grid.voxels() * size_of(type), "warping");
    const Transform transform = input.read();
    const Volume image = image_file.read();
    summary.reading_done();

    warn_beyond_fields(transform, grid);
    options_.background = background_.value().value_or(0);
    if (!background_.value() && !labels_ && likely_background(image) != 0)
      console::note("What lies outside the image becomes 0, which is water in a CT; --background -1000 makes it air");
    if (like_.empty() && least(grid.spacing()) > 1.9 * least(image.grid.spacing())) {
      console::note("The output has the field's grid, which is coarser than the image; --like gives it another");
    }
    const Volume warped = warp(*make_cpu_executor(), image, transform, grid, options_);
    summary.computing_done();

    io::write_volume(output_, warped, {common.compress});
    console::note("Wrote " + output_.string());
    return summary.finish(common);
  }

 private:
  std::vector<Path> transforms_;
  Path image_, like_, output_;
  BackgroundOption background_;
  WarpOptions options_;
  bool labels_ = false;
};

}  // namespace

std::unique_ptr<Command> make_warp_command() { return std::make_unique<WarpCommand>(); }

}  // namespace volmatch::app
