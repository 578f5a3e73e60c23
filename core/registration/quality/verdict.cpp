#include "core/registration/quality/verdict.h"

#include <fmt/format.h>

#include "core/compute/filters.h"
#include "core/registration/quality/similarity.h"

namespace volmatch {
namespace {

/// Unrelated pairs reach 0.08, and the MR and the CT of two different people 0.19.
constexpr double kLeastTrustedSimilarity = 0.13;
/// With fewer descriptors than this, chance can reach that too.
constexpr std::int64_t kLeastDescriptors = 3000;

Agreement agreement(const ImagePair& pair, const Descriptors& fixed, const Deformation& deformation, int level) {
  return Agreement::of(compare_descriptors(fixed, pair.describe_moving(deformation, level, 1), 2));
}

/// A supple field makes even unrelated images look somewhat alike. A smoothed one cannot. Noise may hide a match at
/// fine levels, so any level counts.
double trusted_similarity(const ImagePair& pair, const Deformation& deformation) {
  double best = 0;
  int coarsest = 0;
  while (pair.fixed.grid(coarsest + 2).voxels() >= kLeastDescriptors) ++coarsest;
  for (int level = coarsest; level >= 0 && best < kLeastTrustedSimilarity; --level) {
    Field field =
        Field{copy(deformation.field.nodes), deformation.field.level}.on_level(greater(3, level + 2), pair.fixed);
    field.nodes = smooth(std::move(field.nodes), 1);
    best = greater(
        best,
        agreement(pair, pair.describe_fixed(level, 1), {deformation.linear, std::move(field)}, level).similarity());
  }
  return best;
}

}  // namespace

Verdict judge(const ImagePair& pair, const Deformation& deformation) {
  const Descriptors fixed = pair.describe_fixed(0, 1);
  const Agreement before = agreement(pair, fixed, {}, 0), after = agreement(pair, fixed, deformation, 0);
  Verdict verdict{before.similarity(), after.similarity()};
  if (const double trusted = trusted_similarity(pair, deformation); trusted < kLeastTrustedSimilarity) {
    verdict.failure = fmt::format(
        "they look unrelated or are mostly noise (under a smooth field their similarity is "
        "{:.2f}, and a match has at least {}); if they are turned by over 30 degrees, give --initial",
        trusted, kLeastTrustedSimilarity);
  } else if (after.similarity() < before.similarity() - 0.05 && after.gain() < before.gain()) {
    verdict.failure = "they agree less under the field than as their headers place them";
  }
  return verdict;
}

}  // namespace volmatch
