#include <fmt/format.h>

#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/option_values.h"
#include "app/library/tools/tool_call.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"

namespace volmatch {
namespace {

static_assert(int(api::StrainMeasure::kLogJacobian) == int(StrainMeasure::kLogJacobian));

io::Quantity quantity_of(StrainMeasure measure) {
  const std::string& name = kStrainMeasureNames[int(measure)];
  if (measure == StrainMeasure::kJacobian) return {name, {name}};
  if (measure == StrainMeasure::kLogJacobian) return {"log_jacobian", {"log_jacobian"}};
  if (measure == StrainMeasure::kPrincipal) return {name + "_strain", {"first", "second", "third"}};
  if (components_of(measure) == 1) return {name + "_strain", {name}};
  return {name + "_strain", {"xx", "xy", "xz", "yy", "yz", "zz"}};
}

/// Tells the user too, if there is a heading.
void describe_components(const std::vector<Tally>& tallies, StrainMeasure measure, const std::string& key,
                         const std::optional<std::string>& heading, ToolCall& call) {
  const std::vector<std::string> names = quantity_of(measure).components;
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    const std::string& name = names[index];
    const Tally& tally = tallies[index];
    call.summary().set(key + name, tally);
    call.summary().set(key + name + "/sd", tally.deviation());
    if (!heading) continue;
    call.client().note(fmt::format("{}{}  mean {: .5f}, sd {:.5f}, from {: .5f} to {: .5f}", *heading, name,
                                   tally.mean(), tally.deviation(), tally.min, tally.max));
  }
}

void describe_strain(const Strain& strain, const Regions& regions, const StrainOptions& options, ToolCall& call) {
  ToolSummary& summary = call.summary();
  if (least(strain.volume.grid.size) == 1)
    call.client().warn("the field is one voxel thick, so nothing counts as changing across it");
  summary.set("measure", kStrainMeasureNames[int(options.measure)]);
  summary.set("window", std::int64_t{options.window});
  if (!strain.components.empty()) summary.set("voxels", strain.components[0].count);
  const double jump_share = double(strain.ramp_voxels) / double(strain.volume.grid.voxels());
  summary.set("jump_voxels", strain.ramp_voxels);
  summary.set("jump_share", jump_share);
  describe_components(strain.components, options.measure, "strain/", "", call);
  for (std::size_t region = 0; region < lesser(regions.labels.size(), strain.by_region.size()); ++region) {
    const std::vector<Tally>& tallies = strain.by_region[region];
    if (tallies[0].count == 0) continue;
    const std::string label = fmt::format("{:.0f}", regions.labels[region]), key = "strain_by_label/" + label + "/";
    summary.set(key + "voxels", tallies[0].count);
    describe_components(tallies, options.measure, key,
                        regions.labels.size() > 1 ? std::optional("Label " + label + "  ") : std::nullopt, call);
  }
  if (strain.ramp_voxels > 0) {
    call.client().note(
        fmt::format("{} voxels, or {:.2g}% of the volume, lie on jumps, and have the strain of the nearer side; {} "
                    "measures the jumps too",
                    strain.ramp_voxels, 100 * jump_share, call.client().option("across_jumps")));
  }
}

/// A region's volume changes by the mean of its Jacobian determinant.
void describe_label_volumes(const Strain& jacobians, const Regions& regions, ToolCall& call) {
  const Grid& grid = jacobians.volume.grid;
  const double voxel = std::abs(grid.physical_from_index.linear.determinant());
  for (std::size_t region = 0; region < regions.labels.size(); ++region) {
    const Tally& tally = jacobians.by_region[region][0];
    if (tally.count == 0) continue;
    const std::string label = fmt::format("{:.0f}", regions.labels[region]), key = "volume_by_label/" + label + "/";
    const double before = voxel * double(tally.count), after = before * tally.mean();
    call.summary().set(key + "fixed", before);
    call.summary().set(key + "moving", after);
    call.summary().set(key + "change", tally.mean() - 1);
    call.client().note(fmt::format("Label {}  volume from {:.6g} to {:.6g} {}^3, a change of {:+.2f}%", label, before,
                                   after, grid.unit.name(), 100 * (tally.mean() - 1)));
  }
}

api::ImageAndSummary run_strain(const api::AnyTransform& given_transform, const api::StrainOptions& given,
                                const JobOptions& asked, const api::CommonOptions& common) {
  ToolCall call(asked, {given_transform});
  const JobOptions& options = call.options();
  StrainOptions measuring{.measure = StrainMeasure(given.measure),
                          .window = kGaugeLimits.checked(given.window, call.client().option("window")),
                          .across_jumps = given.across_jumps,
                          .with_statistics = given.with_statistics};
  const int components = components_of(measuring.measure);
  const Path out = from_public(given.out, call.client().option("out"));
  const Input named_mask = to_input(given.mask, "mask", options), like = to_input(given.like, "like", options);
  const Reading reading(options, {named_mask, like});
  TransformInput input = call.open_transforms(like, reading);
  std::optional<InputVolume> mask;
  if (given.mask) {
    const bool is_on_fixed = input.has_output_grid() && named_mask.is_bare_like(input.image_grid());
    const bool is_on_nodes = input.has_output_grid() && named_mask.is_bare_like(input.output_grid());
    std::optional<Place> twin;
    if (is_on_fixed || is_on_nodes) twin = {input.first().name, is_on_fixed ? input.image_grid() : input.output_grid()};
    mask = input.open(named_mask, reading, twin);
  }
  const Grid grid = input.output_grid();
  check_distinct_files({input.files()[0], named_mask.file(), like.file()}, {out}, options);
  if (!out.empty()) io::check_series_output(out, grid, PixelType::kFloat32);
  Executor* holder = given.like ? nullptr : call.holder_of_fields();
  if (holder == nullptr) {
    require_host_memory(input.bytes() +
                            grid.voxels() * ((given.like ? 14 : 2) + (given.returns_image ? 6 : 4) * components) +
                            (mask ? mask->bytes() + 6 * grid.voxels() : 0),
                        "the strain");
  }
  const Transform transform = input.read(holder);
  const Workspace workspace = call.workspace();
  warn_beyond_fields(transform, grid, call.client());
  const std::shared_ptr<const Volume> field = given.like || transform.is_linear()
                                                  ? shared(compose(workspace, transform, grid))
                                                  : as_one_field(workspace, transform, grid);
  const Regions regions = mask ? regions_on(workspace, mask->borrow(), grid) : Regions();
  if (mask) measuring.regions = &regions;
  if (mask && std::ranges::all_of(regions.numbers.as<std::uint16_t>(), std::logical_not()))
    throw InputError(mask->path().string(), ": it marks none of the field's voxels.");
  call.summary().reading_done();

  const std::optional<int> gpu = field->is_on_device && out.empty() ? input.first().first_field()->gpu : std::nullopt;
  // The writers and the statistics take only a tensor's upper triangle.
  const bool is_tensor = components == kSymmetricComponents;
  const bool is_expanded_later =
      is_tensor && (!out.empty() || (given.with_statistics && !(gpu && common.allocate_on_gpu)));
  const int computed = is_tensor && !is_expanded_later ? int(std::size(kSymmetricEntries)) : components;
  const ResultRoom room(to_public(field->grid, PixelType::kFloat32, computed), field->grid, common, gpu,
                        workspace.executor);
  const Strain strain = measure_strain(workspace, *field, room.volume(), measuring);
  api::Image image = room.finish();
  if (is_expanded_later && given.returns_image) image = to_public(shared(full_tensor(strain.volume)));
  const bool has_volumes = mask && !strain.by_region.empty();
  std::optional<Strain> jacobians;
  if (has_volumes && measuring.measure != StrainMeasure::kJacobian)
    jacobians =
        measure_strain(workspace, *field,
                       {.measure = StrainMeasure::kJacobian, .regions = &regions, .across_jumps = given.across_jumps});
  call.summary().computing_done();

  if (!out.empty()) io::write_volume(out, strain.volume, options.writing(quantity_of(measuring.measure)));
  describe_strain(strain, regions, measuring, call);
  if (has_volumes) describe_label_volumes(jacobians ? *jacobians : strain, regions, call);
  return {given.returns_image ? std::move(image) : api::Image(), call.summary().finish()};
}

}  // namespace

api::ImageAndSummary api::strain(const AnyTransform& transform, const StrainOptions& options,
                                 const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) { return run_strain(transform, options, job, common); });
}

}  // namespace volmatch
