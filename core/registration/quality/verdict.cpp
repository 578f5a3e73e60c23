#include "core/registration/quality/verdict.h"

#include <fmt/format.h>

#include "core/compute/filters.h"
#include "core/registration/quality/similarity.h"

namespace volmatch {
namespace {

/// A weakly regularised field makes even unrelated images look somewhat alike. A smoothed one cannot. Noise may hide a
/// match at fine levels, so any level counts.
double trusted_similarity(const ImagePair& pair, const Deformation& deformation) {
  double best = 0;
  int coarsest = 0;
  while (pair.fixed.grid(coarsest + 2).voxels() >= pair.tuning.least_descriptors) ++coarsest;
  for (int level = coarsest; level >= 0 && best < pair.tuning.least_trusted_similarity; --level) {
    Field field = deformation.field.on_level(greater(3, level + 2), pair.fixed);
    field.nodes = smooth(field.nodes, 1);
    best = greater(best, measure_agreement(pair, {deformation.linear, std::move(field)}, level).similarity());
  }
  return best;
}

}  // namespace

Verdict judge(const ImagePair& pair, const Deformation& deformation, const Agreement& after) {
  const Agreement before = measure_agreement(pair, {}, 0);
  Verdict verdict{before.similarity(), after.similarity()};
  if (const double trusted = trusted_similarity(pair, deformation); trusted < pair.tuning.least_trusted_similarity) {
    verdict.failure = {fmt::format("they look unrelated or are mostly noise (under a smooth field their similarity is "
                                   "{:.2f}, and a match has at least {}); if they are turned by over 30 degrees, give ",
                                   trusted, pair.tuning.least_trusted_similarity),
                       Setting::kInitialTransform};
  } else if (after.similarity() < before.similarity() - 0.05 && after.gain() < before.gain()) {
    verdict.failure = "they agree less under the field than as their headers place them";
  }
  return verdict;
}

}  // namespace volmatch
