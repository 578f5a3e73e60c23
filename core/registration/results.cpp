#include "core/registration/results.h"

#include "core/compute/filters.h"
#include "core/registration/quality/quality_stages.h"
#include "core/registration/quality/uncertainty.h"

namespace volmatch {
namespace {

/// On level 3: the log Jacobian and its square, each times the structure that `differences` show.
Floats measure_volume_changes(const ImagePair& pair, const Field& field, const Floats& differences) {
  const Floats nodes = field.on_level(lesser(field.level, 1), pair.fixed).nodes;
  return halve(halve(make_image<WeighLogJacobian>(nodes.executor(), differences.size(), 2, nodes,
                                                  field.level == 0 ? 2 : 1, differences)));
}

}  // namespace

void Quality::add(const Quality& other) {
  before = {before.aligned + other.before.aligned, before.apart + other.before.apart};
  after = {after.aligned + other.after.aligned, after.apart + other.after.apart};
  if (!(other.after.apart > 0)) return;
  const double share = other.after.apart / after.apart;
  unsupported = mix(unsupported, other.unsupported, share);
  typical_error = mix(typical_error, other.typical_error, share);
  resolution = mix(resolution, other.resolution, share);
  log_jacobian = mix(log_jacobian, other.log_jacobian, share);
  squared_log_jacobian = mix(squared_log_jacobian, other.squared_log_jacobian, share);
  covariance = covariance * (1 - share) + other.covariance * share;
}

void Quality::state_in(Report& report) const {
  report.verdict.similarity_before = before.similarity();
  report.verdict.similarity_after = after.similarity();
  report.verdict.unsupported = unsupported;
  report.log_jacobian_deviation = std::sqrt(greater(squared_log_jacobian - squared(log_jacobian), 0.0));
  if (!report.verdict.matched()) return;
  report.unmeasured_direction = unmeasured_direction(covariance);
  report.typical_uncertainty = typical_error;
  if (resolution > 0) report.resolution = resolution;
}

void QualityMaps::forget_errors() {
  for (Floats* map : {&errors, &axis_errors}) {
    if (*map) *map = combine(*map, kMissing, *map, 0);
  }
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
  const float stiffness = smoothness * fit.plan.stiffness.value_or(Stiffness{}).most;
  const Evidence gathered = fit.precision ? Evidence{} : gather_evidence(pair, fit.deformation, stiffness);
  const PredictedErrors predicted =
      predict_errors(pair, fit.precision ? fit.precision->evidence : gathered, fit.deformation);
  const auto on_nodes = [&](const Floats& values) {
    return upsample(upsample(values, pair.fixed.size(2)), pair.fixed.size(1));
  };
  if (sinks.uncertainty != nullptr) result.maps.errors = on_nodes(predicted.length);
  if (sinks.uncertainty_axes != nullptr) result.maps.axis_errors = on_nodes(predicted.axes);

  // The means are taken on the grid of the prediction, which is two levels coarser than the nodes.
  const Floats structure = halve(halve(surroundings));
  const auto coarse = [&](const Floats& values) {
    return Tiler::crop_to(values.executor(), values, counted.coarser(2));
  };
  const Floats volume_changes = fit.deformation.field.nodes
                                    ? measure_volume_changes(pair, fit.deformation.field, surroundings)
                                    : Floats::zeros(structure.executor(), structure.size(), 2);
  const std::vector<double> sums =
      sum_channels(coarse(make_image<WeighQuality>(structure.executor(), structure.size(), WeighQuality::kChannels,
                                                   structure, predicted.length, volume_changes, predicted.covariance)));
  const auto mean = [&](int channel) { return sums[0] > 0 ? sums[channel] / sums[0] : 0; };
  quality.typical_error = mean(1);
  quality.log_jacobian = mean(2);
  quality.squared_log_jacobian = mean(3);
  quality.covariance =
      Symmetric<double>{{mean(4), mean(5), mean(6)}, {mean(7), mean(8), mean(9)}} * (1 / squared(spacing));
  if (fit.deformation.field.nodes)
    quality.resolution =
        spacing * (fit.precision ? fit.precision->resolution : tuning.refined_wave * std::sqrt(double(stiffness)));
  return result;
}

FieldStatistics Outputs::write_fields(const Tiler& tiler, NodeField& field, const PartOf& part_of) const {
  const int step = settings_.step;
  const Tuning& tuning = settings_.tuning;
  field.along = settings_.along;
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
  write(maps.axis_errors, sinks_.uncertainty_axes);
}

FieldStatistics Outputs::write_linear(const Tiler& tiler, const Affine& linear) const {
  NodeField field{linear, single_node(), Floats::zeros(tiler.store(), Int3::all(1), 3)};
  return write_fields(tiler, field);
}

Report Outputs::write_trivial(const Tiler& tiler, const Affine& linear, const Verdict& verdict) const {
  const auto constant = [&](float value, int channels) {
    return Floats::uploaded(tiler.store(), std::vector(channels, value).data(), Int3::all(1), channels);
  };
  const float error = verdict.matched() ? 0 : kMissing;
  write_maps(tiler, {constant(verdict.matched() ? 1 : 0, 1), constant(error, 1), constant(error, 3)}, single_node());
  return {linear, verdict, write_linear(tiler, linear), {}, verdict.matched() ? std::optional(0.0) : std::nullopt};
}

}  // namespace volmatch
