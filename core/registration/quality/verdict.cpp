#include "core/registration/quality/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/registration/pose/sparse_matcher.h"

namespace volmatch {
namespace {

/// A small subject in a large field has few cells on the witness's usual level.
TextureAgreement with_enough_cells(const TextureAgreement& texture, const ImagePair& pair, const Affine& pose) {
  const int level = TextureWitness::usual_level(pair);
  const bool lacks_cells =
      texture.correlation >= pair.tuning.promising_texture && texture.significance < pair.tuning.least_significance;
  return lacks_cells && level > 0 ? TextureWitness(pair, level - 1).measure({pose}, 0) : texture;
}

}  // namespace

Verdict judge(const ImagePair& pair, const FoundPose& pose, const TextureAgreement& measured) {
  const Tuning& tuning = pair.tuning;
  const TextureAgreement texture = with_enough_cells(measured, pair, pose.linear);
  Verdict verdict{.checks = {{"texture_correlation", texture.correlation, tuning.least_texture},
                             {"texture_significance", texture.significance, tuning.least_significance}}};
  const auto ratio = [&](double other) { return greater(pose.score, 0.0) / greater(other, 1e-3); };
  // A lattice has many good poses, and no rigid one fits a sample that is strongly deformed.
  const bool is_beyond_chance =
      texture.correlation >= tuning.sure_texture && texture.significance >= tuning.sure_significance;
  if (pose.searched_widely && !is_beyond_chance) {
    // The best of millions of poses stands out a little by chance, and more so for a small part, where all score
    // higher.
    const double luck = pose.is_near_start ? 0 : tuning.far_luck + tuning.small_part_luck * squared(pose.runner_up);
    Check margin{"margin_over_other_poses", ratio(pose.runner_up),
                 tuning.least_margin + luck / greater(pose.runner_up, 1e-3)};
    std::optional<Check> both_ways;
    if (!margin.passes() && margin.value >= tuning.least_margin) {
      // Luck does not also make each block find its partner from both sides.
      both_ways = {"two_way_agreement", two_way_agreement(pair, pose.linear), tuning.sure_two_way_agreement};
      if (both_ways->passes()) margin.limit = tuning.least_margin;
    }
    verdict.checks.push_back(margin);
    if (both_ways) verdict.checks.push_back(*both_ways);
  }
  if (pose.mirrored >= tuning.least_mirror_score) {
    verdict.checks.push_back({"margin_over_mirror_image", ratio(pose.mirrored), 1 / tuning.mirror_margin});
    if (!verdict.checks.back().passes()) {
      verdict.failure = fmt::format(
          "one looks mirrored: its mirror image fits far better ({:.2f} against {:.2f}), and no field without folds "
          "can mirror. Check the axes' directions and the order of the slices",
          pose.mirrored, pose.score);
      return verdict;
    }
  }
  if (const auto failed = std::ranges::find_if_not(verdict.checks, &Check::passes); failed != verdict.checks.end()) {
    std::string name = failed->name;
    std::ranges::replace(name, '_', ' ');
    verdict.failure = fmt::format(
        "they look unrelated, or share too little detail: the {} is {:.2f}, and a match has at least {:.2f}", name,
        failed->value, failed->limit);
  }
  return verdict;
}

}  // namespace volmatch
