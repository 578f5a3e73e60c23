#include "core/registration/pipeline.h"

#include "core/registration/blocks/block_matching.h"
#include "core/registration/memory.h"
#include "core/registration/output/dense_output.h"
#include "core/registration/pose/prealign.h"
#include "core/registration/precision/precision.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/warp/starting_field.h"

namespace volmatch {
namespace {

void fit_linear_model(const ImagePair& pair, const RegistrationSettings& settings, Affine& linear, Report& report) {
  int finest = 0;
  while (count(pair.fixed.size(finest)) > pair.tuning.most_linear_megavoxels * std::int64_t{1'000'000}) ++finest;
  for (int level = block_levels(pair.fixed.size(0), settings).front().level - 1; level >= finest; --level)
    linear = refine_linear(pair, level, settings.model, linear);
  report.decisions.precision_fit = refine_linear_precisely(pair, finest, settings.model, linear);
}

void fit_field(const ImagePair& pair, const RegistrationSettings& settings, Deformation& deformation, Report& report,
               const Progress& progress) {
  Decisions& decisions = report.decisions;
  const std::vector<BlockLevel> levels = block_levels(pair.fixed.size(0), settings);
  for (const BlockLevel& level : levels) {
    match_blocks(pair, level, deformation);
    progress.part(0, 0.2).step(decisions.block_levels++, levels.size())(1);
  }
  decisions.stiffness = choose_stiffness(pair, deformation);
  const float stiffness = settings.smoothness * decisions.stiffness;
  refine_field(pair, 1, stiffness, deformation, progress.part(0.2, 0.28));
  const std::vector<Tile> tiles = refine_field(pair, 0, stiffness, deformation, progress.part(0.28, 0.8));
  report.tiles = std::ssize(tiles);
  report.tile = tiles.front().core.size;
  decisions.spline_iterations = refine_precisely(pair, settings.smoothness, deformation);
  decisions.precision_fit = decisions.spline_iterations > 0;
}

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
  return {linear, verdict, write_fields(tiler, field, grid, settings, sinks), {}, 1, grid.size};
}

}  // namespace

Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress) {
  const Grid& grid = fixed.scan().source().grid();
  const Grid fixed_usable = fixed.scan().usable_grid(), moving_usable = moving.scan().usable_grid();
  const double detail = lesser(fixed.scan().detail(), moving.scan().detail());
  const PairSampling sampling = PairSampling::choose(fixed_usable, moving_usable, detail, settings.tuning);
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
  const ImagePair pair{fixed.pyramid(tiler, sampling.fixed), moving.pyramid(tiler, sampling.moving), settings.tuning};
  Report report{.decisions = {sampling.spacing, detail, size}, .tile = size};
  Deformation deformation = settings.initial_field
                                ? deformation_from(*settings.initial_field, pair.fixed)
                                : Deformation{prealign(pair, settings.initial, progress.part(0, 0.1))};
  if (settings.model == Model::kDeformable) {
    fit_field(pair, settings, deformation, report, progress.part(0.1, 0.9));
  } else {
    deformation.field = {};
    fit_linear_model(pair, settings, deformation.linear, report);
  }
  report.linear = deformation.linear;

  const bool has_field = bool(deformation.field.nodes);
  NodeField field = has_field ? NodeField{report.linear, pair.fixed.grid(1), std::move(deformation.field.nodes)}
                              : linear_only(tiler, grid, report.linear);
  report.statistics = write_fields(tiler, field, grid, settings, sinks);
  // After the repair of folds, so that they describe the field that is written.
  if (has_field) deformation.field.nodes = std::move(field.nodes);
  const Floats differences = compare_images(pair, deformation, 0);
  report.verdict = judge(pair, deformation, Agreement::of(differences));
  if (sinks.confidence != nullptr)
    write_node_values(tiler, rate_confidence(differences), pair.fixed.grid(1), grid.every(settings.step),
                      *sinks.confidence);
  progress(1);
  return report;
}

}  // namespace volmatch
