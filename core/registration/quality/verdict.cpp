#include "core/registration/quality/verdict.h"
#include "core/fields/tally.h"

#include <fmt/format.h>

#include "core/geometry/reach.h"

namespace volmatch {
namespace {

/// The margin counts within these. scripts/calibrate_verdict.py has the same terms as `Signs::score`.
constexpr double kLeastMargin = 0.5, kMostMargin = 4;
/// In the score, the pose's margin counts only up to this, so that no pose makes up for texture that does not agree.
constexpr double kMostScoredMargin = 2.4;

int finest_level_within(const ImagePair& pair, const Grid& region, double voxels) {
  int level = 0;
  while (double(count(box_under(region, pair.fixed.grid(level)).size)) > voxels) ++level;
  return level;
}

std::string doubts_in_words(const Signs& signs) {
  std::string words =
      fmt::format("Away from outlines their texture correlates by {:.2f}, with a significance of {:.1f}",
                  signs.texture.away_from_outlines.correlation, signs.texture.away_from_outlines.significance);
  if (signs.margin)
    words += fmt::format(", and the pose fits {:.2f} times as well as the best other one", *signs.margin);
  if (turn_share(signs.turn_degrees) > 0.5)
    words += fmt::format(", after a turn of {:.0f} degrees", signs.turn_degrees);
  return words + ". If they do show the same, give a start, or mask what only one of them has";
}

}  // namespace

double Signs::score(const Tuning& tuning) const {
  return tuning.significance_weight * std::log1p(greater(texture.away_from_outlines.significance, 0.0)) +
         tuning.correlation_weight * texture.away_from_outlines.correlation +
         tuning.margin_weight * std::log(lesser(margin.value_or(1), kMostScoredMargin)) -
         tuning.outline_weight * std::log1p(greater(texture.with_outlines.significance, 0.0)) -
         tuning.turn_weight * turn_share(turn_degrees) - tuning.least_evidence;
}

std::optional<double> margin_of(const FoundPose& pose, const Tuning& tuning) {
  if (pose.searched_widely) return clamped(pose.score / greater(pose.runner_up, 1e-3), kLeastMargin, kMostMargin);
  return pose.score >= tuning.clearly_right ? std::optional(kMostMargin) : std::nullopt;
}

Testimony weigh_texture(const ImagePair& pair, const Deformation& fitted, const Grid& region) {
  // On the finest level, two subjects share too little, and the fringe of one outline passes for texture.
  const int level = 1 + finest_level_within(pair, region, pair.tuning.most_texture_voxels);
  return TextureWitness(pair, level, region).measure(fitted, pair.tuning.verdict_field_level);
}

Verdict judge(const Signs& signs, const FoundPose& pose, const Tuning& tuning) {
  if (pose.disagreement_of_guides) {
    return {.signs = signs,
            .checks = {{.name = "agreement_of_guides",
                        .value = 1 - *pose.disagreement_of_guides,
                        .limit = 1 - tuning.most_disagreement}}};
  }
  const Check score{.name = "score", .value = signs.score(tuning), .limit = 0};
  Verdict verdict{.signs = signs, .checks = {score}};
  if (!score.passes()) {
    verdict.failure = fmt::format(
        "they look unrelated, or share too little detail: the score is {:.1f}, and a match has at least 0. {}",
        score.value, doubts_in_words(signs));
  }
  if (pose.mirrored < tuning.least_mirror_score) return verdict;
  verdict.checks.push_back({.name = "margin_over_mirror_image",
                            .value = greater(pose.score, 0.0) / pose.mirrored,
                            .limit = 1 / tuning.mirror_margin});
  if (!verdict.checks.back().passes()) {
    verdict.failure = fmt::format(
        "one looks mirrored: its mirror image fits far better ({:.2f} against {:.2f}), and no field without folds "
        "can mirror. Check the axes' directions and the order of the slices",
        pose.mirrored, pose.score);
  }
  return verdict;
}

void accept_by_labels(std::span<const double> overlaps, const Tuning& tuning, Verdict& verdict) {
  const Tally known = tally_known(overlaps);
  if (verdict.matched() || known.count == 0 || known.mean() < tuning.vouching_overlap) return;
  verdict.checks = {{.name = "overlap_of_labels", .value = known.mean(), .limit = tuning.vouching_overlap}};
  verdict.failure = {};
}

bool is_field_proven(const ImagePair& pair, const FoundPose& pose, const Deformation& start, const Deformation& fitted,
                     bool is_precise) {
  const Tuning& tuning = pair.tuning;
  const std::optional<double> margin = pose.disagreement_of_guides ? 1 : margin_of(pose, tuning);
  if (!margin) return true;
  // Under a good pose, a field need only do no harm, which shows on a coarser level too.
  const bool is_weak = !is_precise && pose.score < tuning.weak_pose;
  const TextureWitness witness(pair, pair.fixed.first_level_within(tuning.most_texture_voxels) + int(!is_weak),
                               pair.fixed.grid(0));
  const double needed_gain = is_weak ? std::pow(*margin, tuning.proof_exponent) : tuning.harmless_share;
  const int field_level = tuning.proof_field_level - int(!is_weak);
  return witness.measure(fitted, field_level).with_outlines.correlation >=
         needed_gain * witness.measure(start, start.field.nodes ? field_level : 0).with_outlines.correlation;
}

}  // namespace volmatch
