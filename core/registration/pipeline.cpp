#include "core/registration/pipeline.h"

#include <tbb/parallel_invoke.h>

#include "core/compute/filters.h"
#include "core/registration/large/reach.h"
#include "core/registration/memory.h"
#include "core/registration/models.h"
#include "core/registration/output/dense_output.h"
#include "core/registration/prepare/background.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/quality/uncertainty.h"
#include "core/registration/warp/starting_field.h"

namespace volmatch {
namespace {

/// A map with no field, on a single node.
NodeField linear_only(const Tiler& tiler, const Grid& fixed, const Affine& linear) {
  return {linear, fixed.cropped({{}, Int3::all(1)}), Floats::zeros(tiler.store(), Int3::all(1), 3)};
}

FieldStatistics write_fields(const Tiler& tiler, NodeField& field, const Grid& grid,
                             const RegistrationSettings& settings, const Sinks& sinks) {
  if (settings.step == 1) return write_unfolded_field(tiler, field, grid, sinks.field, settings.tuning);
  // Checked at every voxel, so that the step does not change the field.
  const FieldStatistics dense = write_unfolded_field(tiler, field, grid, sinks.dense_field, settings.tuning);
  if (sinks.field == nullptr) return dense;
  return write_thinned_field(tiler, field, grid.every(settings.step), *sinks.field, settings.tuning);
}

Deformation start_of(const ImagePair& pair, const RegistrationSettings& settings) {
  return settings.initial_field ? deformation_from(*settings.initial_field, pair.fixed, pair.tuning)
                                : Deformation{settings.start()};
}

/// For a pair with nothing to compute.
Report write_linear(const Tiler& tiler, const Grid& grid, const Affine& linear, const Verdict& verdict,
                    const RegistrationSettings& settings, const Sinks& sinks) {
  NodeField field = linear_only(tiler, grid, linear);
  const auto fill = [&](VolumeSink* sink, float value) {
    if (sink != nullptr)
      write_node_values(tiler, Floats::uploaded(tiler.store(), {value}), field.grid, grid.every(settings.step), *sink);
  };
  fill(sinks.confidence, verdict.matched() ? 1 : 0);
  fill(sinks.uncertainty, verdict.matched() ? 0 : kMissing);
  return {linear,
          verdict,
          write_fields(tiler, field, grid, settings, sinks),
          {},
          verdict.matched() ? std::optional(0.0) : std::nullopt};
}

/// Sets the verdict, and goes back from `fit` to what the images support.
Fit keep_supported(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose, Fit fit,
                   Report& report) {
  const Tuning& tuning = pair.tuning;
  const Deformation& fitted = fit.deformation;
  const TextureWitness witness(pair);
  report.verdict = judge(pose, witness.measure(fitted, tuning.verdict_field_level), tuning);
  if (!report.verdict.matched()) {
    Deformation start = start_of(pair, settings);
    report.linear = start.linear;
    return {std::move(start)};
  }
  report.decisions.outcome = Outcome::kFit;
  if (!fitted.field.nodes || settings.initial_field || pose.score >= tuning.weak_pose) return fit;
  const double without_field = witness.measure({pose.linear}, 0).correlation,
               with_field = witness.measure(fitted, tuning.proof_field_level).correlation;
  if (with_field >= tuning.proven_gain * without_field) return fit;
  report.decisions.outcome = Outcome::kPose;
  return {{pose.linear}};
}

/// Says how well `fit`, as it is written, matches: over all and at each place of `grid`.
void assess(const ImagePair& pair, const RegistrationSettings& settings, const Fit& fit, const Grid& grid,
            const Sinks& sinks, Report& report) {
  const Tuning& tuning = pair.tuning;
  const auto write = [&](const Floats& values, VolumeSink& sink) {
    write_node_values(pair.tiler(), values, pair.fixed.grid(1), grid, sink);
  };
  report.verdict.similarity_before = measure_agreement(pair, {}, 0).similarity();
  const Floats differences = compare_images(pair, fit.deformation, 0);
  report.verdict.similarity_after = Agreement::of(differences).similarity();
  const Floats surroundings = smooth(differences, 3);
  report.verdict.unsupported = unsupported_share(surroundings, tuning);
  if (sinks.confidence != nullptr) write(rate_confidence(surroundings), *sinks.confidence);

  const double spacing = pair.fixed.spacing();
  const Floats errors = predict_error(surroundings, fit.precision ? fit.precision->variance.shared() : Floats(),
                                      fit.deformation.field.nodes, spacing, tuning);
  if (report.verdict.matched()) {
    report.typical_uncertainty = typical_error(errors, surroundings);
    if (fit.deformation.field.nodes)
      report.resolution =
          spacing * (fit.precision ? fit.precision->resolution
                                   : tuning.refined_wave *
                                         std::sqrt(double(settings.smoothness * report.decisions.stiffness.most)));
  }
  if (sinks.uncertainty != nullptr)
    write(report.verdict.matched() ? errors.shared() : combine(errors, kMissing, errors, 0), *sinks.uncertainty);
}

/// The method treats both volumes alike, but for the grid that it works on and the start of its searches. Those are
/// the smaller volume's, whichever that is, so that exchanging the volumes gives the inverse map.
bool moving_leads(const Scan& fixed, const Scan& moving, const RegistrationSettings& settings) {
  // These are given on the fixed grid.
  if (settings.model != Model::kDeformable || settings.initial_field || settings.max_shift || settings.patch ||
      settings.search)
    return false;
  const auto volume = [](const Grid& grid) {
    return double(grid.voxels()) * std::abs(grid.physical_from_index.linear.determinant());
  };
  const double ratio = volume(moving.usable_grid()) / volume(fixed.usable_grid());
  return std::abs(std::log(ratio)) > 0.01 ? ratio < 1 : moving.smoothness() > fixed.smoothness();
}

void scan_both(const PreparedImage& fixed, const PreparedImage& moving, const RegistrationSettings& settings) {
  tbb::parallel_invoke([&] { fixed.scan(settings.bricks); }, [&] { moving.scan(settings.bricks); });
}

/// The outputs lie on `grid`.
Report register_onto(Executor& executor, PreparedImage& fixed, PreparedImage& moving, const Grid& grid,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress) {
  scan_both(fixed, moving, settings);
  const bool is_exchanged = moving_leads(fixed.scan(), moving.scan(), settings);
  PreparedImage &first = is_exchanged ? moving : fixed, &second = is_exchanged ? fixed : moving;
  const auto as_given = [&](const Affine& map) { return is_exchanged ? map.inverse() : map; };
  PairSampling sampling = PairSampling::choose(first.scan(), second.scan(), settings.tuning);
  const Sampling &of_fixed = is_exchanged ? sampling.moving : sampling.fixed,
                 &of_moving = is_exchanged ? sampling.fixed : sampling.moving;
  const Int3 size = of_fixed.working(fixed.scan().usable_grid()).size;
  const Tiler tiler = tiler_for(executor, size, of_moving.working(moving.scan().usable_grid()).size, settings);

  if (fixed.scan().is_blank() || moving.scan().is_blank()) {
    const Verdict verdict{.failure = std::string(fixed.scan().is_blank() ? "the fixed" : "the moving") +
                                     " volume has nothing to match: its usable voxels are constant, or there are none"};
    return write_linear(tiler, grid, settings.start(), verdict, settings, sinks);
  }
  // Exactly zero, where interpolation would leave traces.
  if (!settings.initial && !settings.initial_field && are_identical(fixed.scan().source(), moving.scan().source()))
    return write_linear(tiler, grid, {}, {1, 1}, settings, sinks);

  executor.reserve(tiler.working_bytes());
  const auto prepare = [&] {
    return ImagePair{first.pyramid(tiler, sampling.fixed), second.pyramid(tiler, sampling.moving), settings.tuning};
  };
  RegistrationSettings led = settings;
  if (led.initial) led.initial = as_given(*led.initial);
  Deformation deformation = start_of(prepare(), led);
  FoundPose pose = settings.initial_field ? FoundPose{deformation.linear} : find_pose(prepare(), led);
  deformation.linear = pose.linear;
  sampling.fixed.lacks_background |= hides_tissue(first.scan(), second.scan(), pose.linear.inverse(), settings.tuning);
  sampling.moving.lacks_background |= hides_tissue(second.scan(), first.scan(), pose.linear, settings.tuning);
  const ImagePair led_pair = prepare(), pair = is_exchanged ? led_pair.exchanged() : led_pair;
  progress(0.15);

  Report report{
      .linear = as_given(pose.linear),
      .decisions = {sampling.spacing, lesser(fixed.scan().detail(), moving.scan().detail()), size, of_fixed.blur,
                    of_fixed.lacks_background, of_moving.lacks_background, pose.searched_widely}};
  Fit fit;
  if (settings.model == Model::kDeformable) {
    fit = fit_field(led_pair, is_exchanged, led, pose, std::move(deformation), report.decisions,
                    progress.part(0.15, 0.9));
    pose.linear = report.linear;
  } else {
    fit.deformation.linear = report.linear = fit_linear_model(pair, settings, pose.linear, report.decisions);
  }
  fit = keep_supported(pair, settings, pose, std::move(fit), report);

  Field& own = fit.deformation.field;
  const bool has_field = bool(own.nodes);
  NodeField field =
      has_field ? NodeField{fit.deformation.linear, pair.fixed.grid(own.level), std::move(own.nodes), own.level == 0}
                : linear_only(tiler, grid, fit.deformation.linear);
  report.statistics = write_fields(tiler, field, grid, settings, sinks);
  // With its folds repaired.
  if (has_field) own.nodes = std::move(field.nodes);
  assess(pair, settings, fit, grid.every(settings.step), sinks, report);
  progress(1);
  return report;
}

/// The pose of the whole volumes, if both have something to match.
std::optional<Affine> pose_of_wholes(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                                     const RegistrationSettings& settings) {
  scan_both(fixed, moving, settings);
  if (fixed.scan().is_blank() || moving.scan().is_blank()) return {};
  const PairSampling sampling = PairSampling::choose(fixed.scan(), moving.scan(), settings.tuning);
  const Tiler tiler = tiler_for(executor, sampling.fixed.working(fixed.scan().usable_grid()).size,
                                sampling.moving.working(moving.scan().usable_grid()).size, settings);
  return find_pose({fixed.pyramid(tiler, sampling.fixed), moving.pyramid(tiler, sampling.moving), settings.tuning},
                   settings)
      .linear;
}

/// Looks for the region near its start first, which mostly spares reading the rest of either volume.
Report register_region(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                       const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress) {
  const Grid grid = region_grid(fixed.source().grid(), settings), &moving_grid = moving.source().grid();
  const CroppedSource surroundings(fixed.source(), fixed_part(fixed.source().grid(), settings));
  PreparedImage part(surroundings, fixed.mask(), settings.tuning);
  const auto register_in = [&](const Box& box, const RegistrationSettings& own, const Progress& own_progress) {
    const CroppedSource window(moving.source(), box);
    PreparedImage prepared(window, moving.mask(), settings.tuning);
    return register_onto(executor, part, prepared, grid, own, sinks, own_progress);
  };
  const Box near = moving_part(surroundings.grid(), moving_grid, settings);
  Report report = register_in(near, settings, progress);
  // These say where it lies.
  if (settings.initial_field || settings.max_shift) return report;
  const Progress done = progress.part(1, 1);

  if (report.verdict.matched()) {
    const Box reached = reached_box(grid, report.linear, moving_grid, Int3::all(settings.bricks.margin / 2));
    if (near.joined(reached) == near) return report;
    return register_in(near.joined(reached.grown(Int3::all(settings.bricks.margin), moving_grid.size)), settings, done);
  }
  if (settings.initial) return report;
  RegistrationSettings placed = settings;
  placed.initial = pose_of_wholes(executor, fixed, moving, settings);
  if (!placed.initial) return report;
  const Report second = register_in(moving_part(surroundings.grid(), moving_grid, placed), placed, done);
  if (second.verdict.matched()) return second;
  const Tiler tiler = tiler_for(executor, Int3::all(1), Int3::all(1), settings);
  report.statistics = write_linear(tiler, grid, report.linear, report.verdict, settings, sinks).statistics;
  return report;
}

}  // namespace

Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress) {
  const Grid& grid = fixed.source().grid();
  if (region_grid(grid, settings).size != grid.size)
    return register_region(executor, fixed, moving, settings, sinks, progress);
  return register_onto(executor, fixed, moving, grid, settings, sinks, progress);
}

}  // namespace volmatch
