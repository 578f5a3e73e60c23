#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/files.h"
#include "app/cli/tools/tool_summary.h"
#include "app/library/jobs/transform_input.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "io/write_volume.h"

namespace volmatch::app {
namespace {

const std::vector<std::string> kMeasureNames{"green", "small", "jacobian", "equivalent", "hencky", "principal"};
const std::vector<std::string> kTensorNames{"xx", "xy", "xz", "yy", "yz", "zz"};
const std::vector<std::string> kPrincipalNames{"first", "second", "third"};

class StrainCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("FIELD", "", field_, "A displacement field, or a B-spline transform");
    arguments.output("OUT", output_, "One value a voxel, three principal ones, or a tensor's nine. For ParaView, .vti");
    arguments.choice("--measure", options_.measure, kMeasureNames, "The first is the default");
    arguments.path("--mask", "IMAGE", mask_, "Measure only where this is not zero, and each label by itself");
    arguments.path("--like", "IMAGE", like_, "Measure on this volume's grid (the field's)");
    arguments.number("--window", options_.window, {1, 255}, "The gauge length, in voxels of the field (1)");
    arguments.flag("--across-jumps", options_.across_jumps, "Count the opening or slip of a crack as strain");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch strain field.nrrd -o strain.vti\n"
        "  volmatch strain field.nrrd -o volume_change.nii.gz --measure jacobian --mask organs.nii.gz");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    const Reading reading(common, {mask_, like_});
    TransformInput input({field_}, like_, reading);
    const std::optional<InputVolume> mask = mask_.empty() ? std::nullopt : std::optional(input.open(mask_, reading));
    const Grid grid = input.output_grid();
    check_files({field_, mask_, like_}, {output_}, common);
    io::check_series_output(output_, grid, PixelType::kFloat32);
    require_host_memory(input.bytes() +
                            grid.voxels() * ((like_.empty() ? 2 : 14) + 4 * components_of(options_.measure)) +
                            (mask ? mask->bytes() + 2 * grid.voxels() : 0),
                        "the strain");
    const auto cpu = make_cpu_executor();
    const Transform transform = input.read();
    if (!transform.is_one_field() || !like_.empty()) warn_beyond_fields(transform, grid, common.client);
    const std::shared_ptr<const Volume> field = like_.empty()
                                                    ? as_one_field(*cpu, transform, grid)
                                                    : std::make_shared<const Volume>(compose(*cpu, transform, grid));
    const Regions regions = mask ? regions_on(*cpu, mask->read(), grid) : Regions();
    if (mask) options_.regions = &regions;
    summary.reading_done();

    const Strain strain = measure_strain(*cpu, *field, options_);
    if (strain.components[0].count == 0) throw InputError(mask_.string(), ": it marks none of the field's voxels.");
    summary.computing_done();

    io::write_volume(output_, strain.volume, common.writing(quantity()));
    if (least(grid.size) == 1) console::warn("the field is one voxel thick, so nothing counts as changing across it");
    summary.set("measure", kMeasureNames[int(options_.measure)]);
    summary.set("window", std::int64_t{options_.window});
    summary.set("voxels", strain.components[0].count);
    summary.set("jump_voxels", strain.ramp_voxels);
    describe(strain.components, "strain/", "", summary);
    for (std::size_t region = 0; region < regions.labels.size(); ++region) {
      const std::vector<Tally>& tallies = strain.by_region[region];
      if (tallies[0].count == 0) continue;
      const std::string label = fmt::format("{:.0f}", regions.labels[region]), key = "strain_by_label/" + label + "/";
      summary.set(key + "voxels", tallies[0].count);
      describe(tallies, key, regions.labels.size() > 1 ? std::optional("Label " + label + "  ") : std::nullopt,
               summary);
    }
    if (strain.ramp_voxels > 0) {
      console::note(fmt::format(
          "{} voxels lie on jumps, and have the strain of the nearer side; --across-jumps measures the jumps too",
          strain.ramp_voxels));
    }
    console::note("Wrote " + output_.string());
    return summary.finish(common);
  }

 private:
  io::Quantity quantity() const {
    const std::string& measure = kMeasureNames[int(options_.measure)];
    const int components = components_of(options_.measure);
    return {options_.measure == StrainMeasure::kJacobian ? measure : measure + "_strain",
            components == 1   ? std::vector{measure}
            : components == 3 ? kPrincipalNames
                              : kTensorNames};
  }

  /// Prints them too, if there is a heading.
  void describe(const std::vector<Tally>& tallies, const std::string& key, const std::optional<std::string>& heading,
                ToolSummary& summary) const {
    const std::vector<std::string> names = quantity().components;
    for (std::size_t index = 0; index < tallies.size(); ++index) {
      const std::string& name = names[index];
      const Tally& tally = tallies[index];
      summary.set(key + name, tally);
      summary.set(key + name + "/sd", tally.deviation());
      if (!heading) continue;
      console::note(fmt::format("{}{}  mean {: .5f}, sd {:.5f}, from {: .5f} to {: .5f}", *heading, name, tally.mean(),
                                tally.deviation(), tally.min, tally.max));
    }
  }

  Path field_, mask_, like_, output_;
  StrainOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_strain_command() { return std::make_unique<StrainCommand>(); }

}  // namespace volmatch::app
