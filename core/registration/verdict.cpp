#include "core/registration/verdict.h"

#include <fmt/format.h>

#include "core/image_ops.h"
#include "core/registration/similarity.h"
#include "core/tune.h"

namespace volmatch {

Verdict judge(const ImagePair& pair, const Deformation& deformation) {
  Verdict verdict;
  if (tune("vtrace", 0)) {
    for (int level = 0; level < 3; ++level) {
      const Descriptors fixed = pair.describe_fixed(level, 1);
      const auto sim = [&](const Deformation& d) {
        return Agreement::of(compare_descriptors(fixed, pair.describe_moving(d, level, 1), 2)).similarity();
      };
      Deformation stiff{deformation.linear, {smooth(halve(halve(deformation.field.nodes, 0.5), 0.5), 1), 3}};
      printf("  L%d %.3f %.3f %.3f", level, sim({deformation.linear}), sim(stiff), sim(deformation));
    }
    printf("\n");
  }
  return verdict;
}

}  // namespace volmatch
