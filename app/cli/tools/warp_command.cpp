#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/tools/field_input.h"
#include "app/cli/tools/tool_summary.h"
#include "core/available_memory.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/fields/staged_chain.h"
#include "core/fields/warp.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

bool can_hold(PixelType type, double value) {
  return visit_type(type, [value]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return value >= double(Limits::lowest()) && value <= double(Limits::max()) &&
           (!Limits::is_integer || value == std::round(value));
  });
}

class WarpCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("IMAGE", "", image_, "The moving volume, or anything that overlays it");
    arguments.path("FIELD", "", field_, "A displacement field");
    arguments.output("OUT", output_, "The image in the fixed volume's place, in its own voxel type");
    arguments.choice("--interpolation", options_.interpolation, {"linear", "cubic"}, "Between voxels");
    arguments.flag("--labels", labels_, "Keep exactly the values of a label map or a mask");
    arguments.path("--like", "IMAGE", like_, "Write on this volume's grid (the field's)");
    arguments.number("--background", "V", options_.background, -1e30, 1e30, "The value outside the image (0)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch warp moving.nrrd field.nrrd -o warped.nrrd\n"
        "  volmatch warp organs.nii.gz coarse_field.nrrd -o organs_on_fixed.nii.gz --labels --like fixed.nrrd");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    if (labels_ && options_.interpolation != Interpolation::kLinear) {
      throw UsageError("--labels has its own interpolation; leave out --interpolation");
    }
    if (labels_) options_.interpolation = Interpolation::kLabels;
    const Reading reading(common, {image_, like_});
    const FieldInput field_file(field_, like_, reading);
    const InputVolume image_file(image_, reading, field_file.file());
    const PixelType type = image_file.header().type;
    if (!can_hold(type, options_.background)) {
      throw UsageError(fmt::format("--background: {} voxels cannot hold {}", name_of(type), options_.background));
    }
    const Grid& grid = field_file.output_grid();
    check_files({image_, field_, like_}, {output_}, common);
    io::check_volume_output(output_, grid);
    require_host_memory(field_file.file().bytes() + image_file.bytes() + grid.voxels() * size_of(type) +
                            (options_.interpolation == Interpolation::kCubic ? 4 * image_file.grid().voxels() : 0),
                        "warping");
    const Transform field(field_file.read());
    const Volume image = image_file.read();
    summary.reading_done();

    if (share_beyond_fields(field, grid) > 0)
      console::warn("--like reaches beyond the field, and nothing is moved there");
    if (like_.empty() && least(grid.spacing()) > 1.9 * least(image.grid.spacing())) {
      console::note("The output has the field's grid, which is coarser than the image; --like gives it another");
    }
    const Volume warped = warp(*make_cpu_executor(), image, field, grid, options_);
    summary.computing_done();

    io::write_volume(output_, warped, {common.compress});
    console::note("Wrote " + output_.string());
    return summary.finish(common);
  }

 private:
  Path image_, field_, like_, output_;
  WarpOptions options_;
  bool labels_ = false;
};

}  // namespace

std::unique_ptr<Command> make_warp_command() { return std::make_unique<WarpCommand>(); }

}  // namespace volmatch::app
