#include <fmt/format.h>
#include <tbb/parallel_invoke.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/files.h"
#include "app/cli/tools/tool_summary.h"
#include "app/library/jobs/transform_input.h"
#include "app/library/jobs/warped_options.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "io/write_volume.h"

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
    arguments.output("OUT", output_, "The image in the fixed volume's place, in its own voxel type");
    arguments.choice("--interpolation", options_.interpolation, kInterpolationNames, "Between voxels");
    arguments.flag("--labels", labels_, "Keep exactly the values of a label map or a mask");
    arguments.path("--like", "IMAGE", like_, "Write on this volume's grid (the first field's)");
    arguments.number("--background", "V", options_.background, kBackgroundLimits,
                     "The value outside the image (air for a CT, else 0)");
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
    const InputVolume image_file = input.open(image_, reading, io::Content::kSeries);
    input.check_direction(&image_file);
    const PixelType type = image_file.header().type;
    const io::SeriesShape& shape = image_file.header().series;
    options_.check(type);
    const Grid grid = input.output_grid();
    check_files(with_transforms({image_, like_}, transforms_), {output_}, common);
    io::check_series_output(output_, grid, type, shape);
    // Each result replaces its image.
    const auto [smaller, larger] = std::minmax({grid.voxels(), image_file.grid().voxels()});
    require_host_memory(input.bytes() + (larger * shape.volumes() + smaller) * size_of(type), "warping");
    Transform transform;
    io::Series series;
    // Each compressed file keeps one core busy.
    tbb::parallel_invoke([&] { transform = input.read(); }, [&] { series = image_file.read_series(); });
    summary.reading_done();

    warn_beyond_fields(transform, grid, common.client);
    if (like_.empty() && least(grid.spacing()) > 1.9 * least(image_file.grid().spacing())) {
      console::note("The output has the field's grid, which is coarser than the image; --like gives it another");
    }
    std::vector<WarpOptions> channels(shape.channels);
    for (int channel = 0; channel < shape.channels; ++channel)
      channels[channel] = options_.for_image(series.at(0, channel));
    warp_in_place(*make_cpu_executor(), series.volumes, transform, grid, channels);
    summary.computing_done();

    io::write_series(output_, series, common.writing());
    console::note("Wrote " + output_.string());
    return summary.finish(common);
  }

 private:
  std::vector<Path> transforms_;
  Path image_, like_, output_;
  WarpedOptions options_;
  bool labels_ = false;
};

}  // namespace

std::unique_ptr<Command> make_warp_command() { return std::make_unique<WarpCommand>(); }

}  // namespace volmatch::app
