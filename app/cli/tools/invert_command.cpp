#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/files.h"
#include "app/cli/tools/transform_output.h"
#include "app/library/jobs/inverse_message.h"
#include "app/library/transforms.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

class InvertCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("TRANSFORM", "", transform_, "A field, a linear transform or a B-spline");
    arguments.output("OUT", output_, "What leads back, from moving to fixed: a field or, if linear, a .tfm file");
    arguments.path("--like", "IMAGE", like_, "The moving volume, whose grid it gets (the field's)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch invert field.nrrd -o inverse.nrrd --like moving.nrrd\n"
        "  volmatch invert rigid.tfm -o back.tfm");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    TransformInput input({transform_}, like_, Reading(common, {like_}));
    const TransformOutput output(output_, input, common);
    check_files({transform_, like_}, {output_}, common);
    const Transform transform = input.read();
    summary.reading_done();

    if (transform.is_linear()) {
      output.write(transform.start().inverse(), summary);
    } else {
      write_inverse(transform, input.output_grid(), common, summary);
    }
    console::note("Wrote " + output_.string());
    return summary.finish(common);
  }

 private:
  void write_inverse(const Transform& transform, const Grid& grid, const CommonOptions& common,
                     ToolSummary& summary) const {
    const Inverse inverse = invert(*make_cpu_executor(), transform, grid);
    summary.computing_done();
    io::write_volume(output_, inverse.field, common.writing());
    tell_inverse_quality(inverse, common.client);
    if (like_.empty() && inverse.overlap() < 0.5)
      console::warn("most of the field leads out of its own grid; give --like MOVING");
    summary.set("unit", grid.unit.name());
    summary.set("residual", inverse.residual);
    summary.set("overlap", inverse.overlap());
    summary.set("unsolved_voxels", inverse.unsolved);
  }

  Path transform_, like_, output_;
};

}  // namespace

std::unique_ptr<Command> make_invert_command() { return std::make_unique<InvertCommand>(); }

}  // namespace volmatch::app
