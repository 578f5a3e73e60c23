#include "core/registration/pipeline.h"

#include "core/compute/filters.h"
#include "core/registration/memory.h"
#include "core/registration/models.h"
#include "core/registration/output/dense_output.h"
#include "core/registration/prepare/background.h"
#include "core/registration/quality/similarity.h"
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

/// For a pair with nothing to compute.
Report write_linear(const Tiler& tiler, const Grid& grid, const Affine& linear, const Verdict& verdict,
                    const RegistrationSettings& settings, const Sinks& sinks) {
  NodeField field = linear_only(tiler, grid, linear);
  if (sinks.confidence != nullptr) {
    write_node_values(tiler, Floats::uploaded(tiler.store(), {verdict.matched() ? 1.0F : 0.0F}), field.grid,
                      grid.every(settings.step), *sinks.confidence);
  }
  return {linear, verdict, write_fields(tiler, field, grid, settings, sinks)};
}

/// Sets the verdict, and goes back from `fitted` to what the images support.
Deformation keep_supported(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                           Deformation fitted, Report& report) {
  const Tuning& tuning = pair.tuning;
  const TextureWitness witness(pair);
  report.verdict = judge(pose, witness.measure(fitted, tuning.verdict_field_level), tuning);
  if (!report.verdict.matched()) {
    report.linear = settings.initial_field ? pose.linear : settings.initial.value_or(Affine{});
    return settings.initial_field ? deformation_from(*settings.initial_field, pair.fixed) : Deformation{report.linear};
  }
  report.decisions.outcome = Outcome::kFit;
  if (!fitted.field.nodes || settings.initial_field || pose.score >= tuning.weak_pose) return fitted;
  const double without_field = witness.measure({pose.linear}, 0).correlation,
               with_field = witness.measure(fitted, tuning.proof_field_level).correlation;
  if (with_field >= tuning.proven_gain * without_field) return fitted;
  report.decisions.outcome = Outcome::kPose;
  return {pose.linear};
}

}  // namespace

Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress) {
  const Grid& grid = fixed.scan().source().grid();
  const Grid fixed_usable = fixed.scan().usable_grid(), moving_usable = moving.scan().usable_grid();
  const double detail = lesser(fixed.scan().detail(), moving.scan().detail());
  PairSampling sampling = PairSampling::choose(fixed.scan(), moving.scan(), settings.tuning);
  const Int3 size = sampling.fixed.working(fixed_usable).size;
  const Tiler tiler = tiler_for(executor, size, sampling.moving.working(moving_usable).size, settings);

  if (fixed.scan().is_blank() || moving.scan().is_blank()) {
    const Verdict verdict{.failure = std::string(fixed.scan().is_blank() ? "the fixed" : "the moving") +
                                     " volume has nothing to match: its usable voxels are constant, or there are none"};
    return write_linear(tiler, grid, settings.initial.value_or(Affine{}), verdict, settings, sinks);
  }
  // Exactly zero, where interpolation would leave traces.
  if (!settings.initial && !settings.initial_field && are_identical(fixed.scan().source(), moving.scan().source()))
    return write_linear(tiler, grid, {}, {1, 1}, settings, sinks);

  executor.reserve(tiler.working_bytes());
  const auto prepare = [&] {
    return ImagePair{fixed.pyramid(tiler, sampling.fixed), moving.pyramid(tiler, sampling.moving), settings.tuning};
  };
  Deformation deformation =
      settings.initial_field ? deformation_from(*settings.initial_field, prepare().fixed) : Deformation{};
  const FoundPose pose = settings.initial_field ? FoundPose{deformation.linear} : find_pose(prepare(), settings);
  deformation.linear = pose.linear;
  sampling.fixed.lacks_background |= hides_tissue(fixed.scan(), moving.scan(), pose.linear.inverse(), settings.tuning);
  sampling.moving.lacks_background |= hides_tissue(moving.scan(), fixed.scan(), pose.linear, settings.tuning);
  const ImagePair pair = prepare();
  progress(0.15);

  Report report{.linear = pose.linear,
                .decisions = {sampling.spacing, detail, size, sampling.fixed.blur, sampling.fixed.lacks_background,
                              sampling.moving.lacks_background, pose.searched_widely}};
  if (settings.model == Model::kDeformable) {
    deformation = fit_field(pair, settings, pose, std::move(deformation), report.decisions, progress.part(0.15, 0.9));
  } else {
    report.linear = fit_linear_model(pair, settings, pose.linear, report.decisions);
    deformation = {report.linear};
  }
  deformation = keep_supported(pair, settings, pose, std::move(deformation), report);

  const bool has_field = bool(deformation.field.nodes);
  NodeField field = has_field ? NodeField{deformation.linear, pair.fixed.grid(1), std::move(deformation.field.nodes)}
                              : linear_only(tiler, grid, deformation.linear);
  report.statistics = write_fields(tiler, field, grid, settings, sinks);
  // After the repair of folds, so that they describe the field that is written.
  if (has_field) deformation.field.nodes = std::move(field.nodes);
  report.verdict.similarity_before = measure_agreement(pair, {}, 0).similarity();
  const Floats differences = compare_images(pair, deformation, 0);
  report.verdict.similarity_after = Agreement::of(differences).similarity();
  const Floats surroundings = smooth(differences, 3);
  report.verdict.unsupported = unsupported_share(surroundings, settings.tuning);
  if (sinks.confidence != nullptr)
    write_node_values(tiler, rate_confidence(surroundings), pair.fixed.grid(1), grid.every(settings.step),
                      *sinks.confidence);
  progress(1);
  return report;
}

}  // namespace volmatch
