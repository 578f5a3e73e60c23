#include "core/registration/precision/precision.h"

#include "core/registration/motion/linear_fit.h"
#include "core/registration/precision/choice_stages.h"
#include "core/registration/precision/comparison.h"
#include "core/registration/precision/jumps.h"
#include "core/registration/precision/model_fit.h"
#include "core/registration/precision/ripples.h"

namespace volmatch {
namespace {

/// From the sums of WeighMove, whose lengths count nodes of two voxels.
bool has_converged(const std::vector<double>& sums, int round, const Tuning& tuning) {
  const double move = 2 * std::sqrt(std::sqrt(sums[2] / sums[0])), error = 2 * sums[3] / sums[0];
  return move < tuning.converged_precision ||
         (round > 0 && move < tuning.converged_to_noise * error && move < tuning.most_converged_move);
}

}  // namespace

std::optional<Precision> refine_precisely(const ImagePair& pair, float smoothness, const PrecisionTrial& trial,
                                          Deformation& deformation) {
  const Tuning& tuning = pair.tuning;
  Executor& store = pair.tiler().store();
  TilePass pass(pair, 0, kPrecisionShape, deformation);
  Comparison comparison(pair, pass, deformation);
  const bool is_close = comparison.misalignment() <= trial.most_misalignment;
  const bool is_worth_trying = comparison.misalignment() <= tuning.most_tried_misalignment * trial.stiffness ||
                               trial.is_affine_start || comparison.differs_by_noise_alone();
  if (!is_close && !is_worth_trying) return {};

  const float first_variance = comparison.noise_variance();
  const Floats& refined = deformation.field.nodes;
  Deformation precise{deformation.linear, {refined.shared()}};
  FittedField fitted;
  bool may_jump = true;
  for (int round = 0; round < tuning.precise_rounds; ++round) {
    if (may_jump)
      may_jump =
          sharpen_jumps(pair, pass, comparison, round == 0 ? tuning.first_jump_reach : tuning.jump_reach, precise);
    // Their room is needed.
    fitted = {};
    const Floats equations = comparison.linearise(precise);
    // Beside a large volume's spline, the fit would set the peak of memory.
    if (pass.tiles().size() > 1) pass.release();
    fitted = fit_models(pair.tiler(), equations, precise.field.nodes, round, smoothness, tuning);
    const std::vector<double> sums = sum_channels(
        make_image<WeighMove>(store, refined.size(), 4, equations, precise.field.nodes, fitted.nodes, fitted.variance));
    precise.field.nodes = fitted.nodes.shared();
    if (round == 0 && !is_close && !(2 * sums[1] < tuning.most_precision_move * sums[0])) return {};
    if (has_converged(sums, round, tuning)) break;
  }
  // Anatomy that has changed its shape is explained no better by a precise fit.
  if (!is_close && !trial.is_affine_start && !comparison.differs_by_noise_alone() &&
      comparison.noise_variance() > tuning.most_variance_left * first_variance)
    return {};
  remove_ripples(fitted, smoothness, tuning);
  const Floats mismatch = upsample(smooth(comparison.outliers(), 2), refined.size());
  store.run(refined.size(),
            KeepWhereMismatched{refined, mismatch, tuning.most_outliers, precise.field.nodes, fitted.variance});
  deformation = std::move(precise);
  return Precision{std::move(fitted.variance), fitted.resolution};
}

bool is_close_everywhere(const ImagePair& pair, int level, const Deformation& deformation, float most_misalignment) {
  TilePass pass(pair, level, kPrecisionShape, deformation);
  return Comparison(pair, pass, deformation).is_close_everywhere(most_misalignment);
}

bool refine_linear_precisely(const ImagePair& pair, int level, Model model, int iterations, Affine& linear) {
  TilePass pass(pair, level, kPrecisionShape, {linear});
  Comparison comparison(pair, pass, {linear});
  if (comparison.misalignment() > pair.tuning.most_misalignment && !comparison.differs_by_noise_alone()) return false;
  for (int round = 0; round < iterations; ++round)
    linear = linear * fit_linear(comparison.linearise({linear}, 1), pair.fixed.grid(level + 1), 1, model);
  return true;
}

}  // namespace volmatch
