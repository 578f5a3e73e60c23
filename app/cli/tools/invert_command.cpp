#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/tools/field_input.h"
#include "app/cli/tools/inverse_message.h"
#include "app/cli/tools/tool_summary.h"
#include "core/available_memory.h"
#include "core/compute/cpu/cpu_executor.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

class InvertCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIELD", "", field_, "A displacement field");
    arguments.output("OUT", output_, "The field that leads back, from moving to fixed");
    arguments.path("--like", "IMAGE", like_, "The moving volume, whose grid it gets (the field's)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples("  volmatch invert field.nrrd -o inverse.nrrd --like moving.nrrd");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    const FieldInput input(field_, like_, Reading(common, {like_}));
    const Grid& grid = input.output_grid();
    check_files({field_, like_}, {output_}, common);
    io::check_volume_output(output_, grid);
    require_host_memory(input.file().bytes() + 12 * grid.voxels(), "inverting");
    const Transform field(input.read());
    summary.reading_done();

    const Inverse inverse = invert(*make_cpu_executor(), field, grid);
    summary.computing_done();

    io::write_volume(output_, inverse.field, {common.compress});
    print_inverse_quality(inverse);
    if (like_.empty() && inverse.overlap() < 0.5)
      console::warn("most of the field leads out of its own grid; give --like MOVING");
    console::note("Wrote " + output_.string());
    summary.set("unit", grid.unit.name());
    summary.set("residual", inverse.residual);
    summary.set("overlap", inverse.overlap());
    summary.set("unsolved_voxels", inverse.unsolved);
    return summary.finish(common);
  }

 private:
  Path field_, like_, output_;
};

}  // namespace

std::unique_ptr<Command> make_invert_command() { return std::make_unique<InvertCommand>(); }

}  // namespace volmatch::app
