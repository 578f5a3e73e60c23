#include "core/registration/precision/precision.h"

#include "core/registration/motion/linear_fit.h"
#include "core/registration/precision/comparison.h"
#include "core/registration/precision/comparison_stages.h"
#include "core/registration/precision/jumps.h"
#include "core/registration/precision/smooth_field.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {
namespace {

/// Shapes that really differ do so at all scales, so even the coarsest part of their field explains much.
bool has_coarse_gain(const ImagePair& pair, const Deformation& refined) {
  const auto similarity = [&](const Deformation& of) { return measure_agreement(pair, of, 1).similarity(); };
  const Deformation coarse{refined.linear, refined.field.on_level(4, pair.fixed)};
  return similarity(coarse) > pair.tuning.least_coarse_gain * similarity({refined.linear});
}

/// Up to two of the reasons to think that the images show one sample, though they differ by more than noise.
int signs_of_one_sample(const ImagePair& pair, const PrecisionTrial& trial, const Comparison& comparison,
                        const Deformation& refined) {
  if (trial.stiffness.same_modality < 0.5F && !comparison.is_evenly_unexplained()) return 0;
  const int signs = int(trial.stiffness.most == 1) + int(comparison.is_evenly_unexplained());
  return signs == 2 ? signs : signs + int(!has_coarse_gain(pair, refined));
}

/// Compares the images anew for each round, until the field no longer moves.
SmoothField fit_smooth_field(const Problem& problem, const PrecisionTrial& trial, TilePass& pass,
                             Comparison& comparison, bool may_yield, const Floats& jumps, Deformation& deformation) {
  const ImagePair& pair = problem.images;
  const Tuning& tuning = pair.tuning;
  Floats& nodes = deformation.field.nodes;
  // Forces prove less between images that differ by more than noise even under the flexible field.
  const float distrust = greater(1.0F, squared(squared(comparison.misalignment() / tuning.trusted_misalignment)));
  SmoothField field(nodes, jumps, trial.filter, tuning);
  nodes = field.nodes(nodes);
  bool has_jumps = false;
  for (int round = 0; round < tuning.precise_rounds; ++round) {
    if (has_jumps) comparison.distrust_near(jumps);
    Floats equations = comparison.linearise(deformation, problem.guides());
    problem.motion.project_equations(equations);
    const Yielding yielding{.distrust = distrust, .is_noise_strong = comparison.leaves_strong_noise()};
    // The first round starts from the flexible field, which has absorbed some of the noise and so understates it.
    const bool knows_noise = round > 0 || !yielding.is_noise_strong;
    const double move =
        field.follow(std::move(equations), may_yield && knows_noise ? std::optional(yielding) : std::nullopt);
    nodes = field.nodes(nodes);
    // The last two rounds fit the sides as they then are.
    const bool seeks_jumps =
        may_yield && (round == 0 || has_jumps || field.needs_nodes()) && round + 2 < tuning.precise_rounds;
    if (seeks_jumps) has_jumps = sharpen_jumps(pair, pass, comparison, deformation, jumps);
    if (seeks_jumps && has_jumps) {
      field.replace(nodes);
      nodes = field.nodes(nodes);
    } else if (move < tuning.converged_precision) {
      break;
    }
  }
  for (int round = 0; round < tuning.fine_rounds && field.needs_nodes(); ++round) {
    Floats fine;
    comparison.linearise(deformation, {}, [&](PairTile& tile, const Floats& equations) {
      problem.motion.project_equations(equations);
      pair.tiler().keep_core(fine, nodes.size(), field.follow_nodes(equations, tile.nodes, tile, pair.tiler()),
                             tile.coarser(1));
    });
    nodes = std::move(fine);
  }
  return field;
}

/// For a pair that may or may not show one sample: whether the smooth field explains as much as there is to explain.
/// `variance_left` is its residual's variance, as a share of the flexible field's.
bool is_smooth_field_enough(double smooth_similarity, double flexible_similarity, double variance_left, int signs,
                            const Tuning& tuning) {
  // What the flexible field explained beyond the smooth one may have been unequal blur, or content without a partner.
  // Allowing for those then leaves far less unexplained.
  return flexible_similarity - smooth_similarity <= tuning.chance_gain * (1 - smooth_similarity) ||
         variance_left < tuning.most_variance_left * float(signs);
}

/// A smooth field that has yielded widely is no simpler than the flexible one, which follows a breathing lung better.
/// That holds only for images that differ by more than a sample in a scanner does, which is about three quarters of
/// `most_misalignment`.
float share_of_flexible_field(double yielded, float misalignment, const Tuning& tuning) {
  const double doubt = clamped(4 * misalignment / tuning.most_misalignment - 3, 0.0F, 1.0F);
  return float(clamped(2 * doubt * yielded / tuning.most_yielded_share - 1, 0.0, 1.0));
}

/// On level 2, from 0 to 1: where an organ has changed its shape by more than the smooth field follows. Empty if the
/// flexible field does no better there.
Floats mark_changed_shapes(const ImagePair& pair, const SmoothField& field, const Comparison& comparison,
                           const Deformation& smooth_fit, const Deformation& flexible) {
  const Floats& held = field.held();
  Floats changed =
      widen(widen(make_image<MarkChangedShape>(held.executor(), held.size(), 1, smooth(held, 1),
                                               smooth(comparison.outliers(), 2), pair.tuning.changed_outliers)));
  if (sum_channels(changed)[0] == 0) return {};
  const Floats excess = combine(compare_images(pair, smooth_fit, 0), 1, compare_images(pair, flexible, 0), -1);
  return weighted_mean(halve(excess), changed) > 0 ? std::move(changed) : Floats{};
}

}  // namespace

std::optional<Precision> refine_precisely(const Problem& problem, const PrecisionTrial& trial,
                                          Deformation& deformation) {
  const ImagePair& pair = problem.images;
  Executor& store = pair.tiler().store();
  TilePass pass(pair, 0, kPrecisionShape, deformation);
  Comparison comparison(pair, pass, deformation);
  const bool is_forced = trial.is_forced || trial.filter.resolution;
  const float most_misalignment = trial.is_forced ? std::numeric_limits<float>::max() : pair.tuning.most_misalignment;
  if (trial.needs_close_start && !comparison.is_close_everywhere(most_misalignment)) return {};
  const bool is_close = is_forced || comparison.misalignment() <= pair.tuning.most_misalignment;
  const int signs = is_close ? 0 : signs_of_one_sample(pair, trial, comparison, deformation);
  if (!is_close && signs == 0) return {};

  const float first_variance = comparison.noise_variance();
  Deformation precise{deformation.linear, {deformation.field.nodes.shared()}};
  const Floats jumps = Floats::zeros(store, pair.fixed.size(2));
  const bool may_yield = is_close || trial.stiffness.most == 1;
  SmoothField field = fit_smooth_field(problem, trial, pass, comparison, may_yield, jumps, precise);
  Evidence evidence = field.take_evidence();
  const bool is_sure = is_forced || (is_close && comparison.is_evenly_unexplained());
  const double yielded = is_sure ? 0 : 1 - weighted_mean(field.held(), evidence.equations);
  const float flexible_share = share_of_flexible_field(yielded, comparison.misalignment(), pair.tuning);
  if (flexible_share >= 1) return {};
  bool does_harm = false;
  if (!is_close) {
    const auto similarity = [&](const Deformation& of) { return measure_agreement(pair, of, 0).similarity(); };
    const double reached = similarity(precise);
    if (!comparison.leaves_strong_noise() &&
        !is_smooth_field_enough(reached, similarity(deformation), comparison.noise_variance() / first_variance, signs,
                                pair.tuning))
      return {};
    does_harm = reached < pair.tuning.least_kept_similarity * similarity({precise.linear});
  }

  Floats& nodes = precise.field.nodes;
  if (const Floats changed = mark_changed_shapes(pair, field, comparison, precise, deformation)) {
    if (weighted_mean(changed, evidence.equations) > pair.tuning.most_changed_share && !trial.filter.resolution)
      return {};
    nodes =
        make_image<MixFields>(store, nodes.size(), 3, nodes, deformation.field.nodes, upsample(changed, nodes.size()));
  }
  if (flexible_share > 0) nodes = combine(nodes, 1 - flexible_share, deformation.field.nodes, flexible_share);
  deformation = std::move(precise);
  return Precision{std::move(evidence), field.resolution(), does_harm};
}

bool is_close_everywhere(const ImagePair& pair, int level, const Deformation& deformation, float most_misalignment) {
  TilePass pass(pair, level, kPrecisionShape, deformation);
  return Comparison(pair, pass, deformation).is_close_everywhere(most_misalignment);
}

std::optional<Precision> refine_linear_precisely(const Problem& problem, int level, int iterations, Affine& linear) {
  const ImagePair& pair = problem.images;
  TilePass pass(pair, level, kPrecisionShape, {linear});
  Comparison comparison(pair, pass, {linear});
  if (comparison.misalignment() > pair.tuning.most_misalignment && !comparison.differs_by_noise_alone()) return {};
  Evidence evidence{.noise_factor = pair.tuning.precise_noise_factor};
  for (int round = 0; round < iterations; ++round) {
    evidence.equations = comparison.linearise({linear}, problem.guides());
    linear = linear * fit_linear(evidence.equations, pair.fixed.grid(level + 1), 1, problem.motion.model());
  }
  return Precision{std::move(evidence)};
}

}  // namespace volmatch
