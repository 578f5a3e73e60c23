#include "core/registration/results.h"

#include "core/compute/filters.h"
#include "core/registration/quality/uncertainty.h"

namespace volmatch {

void Quality::add(const Quality& other) {
  before = {before.aligned + other.before.aligned, before.apart + other.before.apart};
  after = {after.aligned + other.after.aligned, after.apart + other.after.apart};
  if (!(other.after.apart > 0)) return;
  const double share = other.after.apart / after.apart;
  unsupported = mix(unsupported, other.unsupported, share);
  typical_error = mix(typical_error, other.typical_error, share);
  resolution = mix(resolution, other.resolution, share);
}

void Quality::state_in(Report& report) const {
  report.verdict.similarity_before = before.similarity();
  report.verdict.similarity_after = after.similarity();
  report.verdict.unsupported = unsupported;
  if (!report.verdict.matched()) return;
  report.typical_uncertainty = typical_error;
  if (resolution > 0) report.resolution = resolution;
}

void describe_steps(const Fit& fit, Decisions& decisions) {
  decisions.affine_start = fit.plan.is_affine_start;
  decisions.stiffness = fit.plan.stiffness.value_or(Stiffness{});
  decisions.rings_removed |= fit.rings != nullptr;
  decisions.precision_fit |= fit.precision.has_value();
  decisions.detail_weight = greater(decisions.detail_weight, fit.detail_weight);
}

Assessment assess(const ImagePair& pair, const Fit& fit, float smoothness, const Box& counted, const Sinks& sinks) {
  const Tuning& tuning = pair.tuning;
  const auto own = [&](const Floats& values) { return Tiler::crop_to(values.executor(), values, counted); };
  Assessment result{{.before = Agreement::of(own(compare_images(pair, {}, 0)))}, {}};
  Quality& quality = result.quality;
  const Floats differences = compare_images(pair, fit.deformation, 0);
  quality.after = Agreement::of(own(differences));
  const Floats surroundings = smooth(differences, 3);
  quality.unsupported = unsupported_share(own(surroundings), tuning);
  if (sinks.confidence != nullptr) result.maps.confidence = rate_confidence(surroundings);

  const double spacing = pair.fixed.spacing();
  Floats errors = predict_error(surroundings, fit.precision ? fit.precision->variance.shared() : Floats(),
                                fit.deformation.field.nodes, spacing, tuning);
  quality.typical_error = typical_error(own(errors), own(surroundings));
  if (sinks.uncertainty != nullptr) result.maps.errors = std::move(errors);
  if (fit.deformation.field.nodes)
    quality.resolution =
        spacing * (fit.precision ? fit.precision->resolution
                                 : tuning.refined_wave * std::sqrt(double(smoothness * fit.plan.stiffness->most)));
  return result;
}

FieldStatistics Outputs::write_fields(const Tiler& tiler, NodeField& field, const PartOf& part_of) const {
  const int step = settings_.step;
  const Tuning& tuning = settings_.tuning;
  const Tile part = part_of(grid_);
  VolumeSink* const sink = step == 1 ? sinks_.field : sinks_.dense_field;
  // The differences between thick slices reach past the nodes that one part shares with the next.
  const bool is_thick = sink != nullptr && part.core.size != grid_.size && are_thick(grid_, field.grid);
  // Checked at every voxel, so that the step does not change the field.
  FieldStatistics dense = write_unfolded_field(tiler, field, grid_, part, is_thick ? nullptr : sink, tuning);
  if (is_thick) dense = thick_.write(tiler, field, grid_, part.core, *sink, tuning);
  if (step == 1 || sinks_.field == nullptr) return dense;
  return thinned_.write(tiler, field, grid_.every(step), part_of(grid_.every(step)).core, *sinks_.field, tuning);
}

void Outputs::write_maps(const Tiler& tiler, const QualityMaps& maps, const Grid& nodes, const PartOf& part_of) const {
  const Grid grid = grid_.every(settings_.step);
  const auto write = [&](const Floats& values, VolumeSink* sink) {
    if (sink != nullptr) write_node_values(tiler, values, nodes, grid, part_of(grid).core, *sink);
  };
  write(maps.confidence, sinks_.confidence);
  write(maps.errors, sinks_.uncertainty);
}

FieldStatistics Outputs::write_linear(const Tiler& tiler, const Affine& linear) const {
  NodeField field{linear, single_node(), Floats::zeros(tiler.store(), Int3::all(1), 3)};
  return write_fields(tiler, field);
}

Report Outputs::write_trivial(const Tiler& tiler, const Affine& linear, const Verdict& verdict) const {
  const auto constant = [&](float value) { return Floats::uploaded(tiler.store(), {value}); };
  write_maps(tiler, {constant(verdict.matched() ? 1 : 0), constant(verdict.matched() ? 0 : kMissing)}, single_node());
  return {linear, verdict, write_linear(tiler, linear), {}, verdict.matched() ? std::optional(0.0) : std::nullopt};
}

}  // namespace volmatch
