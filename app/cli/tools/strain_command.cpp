#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/tools/field_input.h"
#include "app/cli/tools/tool_summary.h"
#include "core/available_memory.h"
#include "core/compute/cpu/cpu_executor.h"
#include "core/fields/strain.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

const std::vector<std::string> kMeasureNames{"green", "small", "jacobian", "equivalent"};
const std::vector<std::string> kTensorNames{"xx", "xy", "xz", "yy", "yz", "zz"};

class StrainCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIELD", "", field_, "A displacement field");
    arguments.output("OUT", output_, "One value a voxel, or a tensor's xx, xy, xz, yy, yz, zz");
    arguments.choice("--measure", measure_, kMeasureNames, "The first is the default");
    arguments.output_options();
    arguments.examples(
        "  volmatch strain field.nrrd -o strain.nrrd\n"
        "  volmatch strain field.nrrd -o volume_change.nii.gz --measure jacobian");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    const FieldInput input(field_, {}, Reading(common, {}));
    const Grid& grid = input.output_grid();
    check_files({field_}, {output_}, common);
    io::check_volume_output(output_, grid);
    require_host_memory(input.file().bytes() + grid.voxels() * 4 * components_of(measure_), "the strain");
    const Volume field = input.read();
    summary.reading_done();

    const Strain strain = measure_strain(*make_cpu_executor(), field, {measure_});
    summary.computing_done();

    io::write_volume(output_, strain.volume, {common.compress});
    if (least(grid.size) == 1) console::warn("the field is one voxel thick, so nothing counts as changing across it");
    const std::string& measure = kMeasureNames[int(measure_)];
    summary.set("measure", measure);
    for (std::size_t index = 0; index < strain.components.size(); ++index) {
      const std::string& name = strain.components.size() == 1 ? measure : kTensorNames[index];
      const Tally& tally = strain.components[index];
      summary.set("strain/" + name, tally);
      console::note(fmt::format("{}  mean {: .5f}, from {: .5f} to {: .5f}", name, tally.mean(), tally.min, tally.max));
    }
    console::note("Wrote " + output_.string());
    return summary.finish(common);
  }

 private:
  Path field_, output_;
  StrainMeasure measure_ = StrainMeasure::kGreen;
};

}  // namespace

std::unique_ptr<Command> make_strain_command() { return std::make_unique<StrainCommand>(); }

}  // namespace volmatch::app
