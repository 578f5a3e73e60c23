#include "core/registration/quality/similarity.h"

#include "core/compute/filters.h"
#include "core/registration/prepare/descriptor_stages.h"

namespace volmatch {

Floats compare_descriptors(const Descriptors& fixed, const Descriptors& moving, int offset) {
  return make_image<CompareDescriptors>(fixed.executor(), fixed.size(), 2, fixed, moving, offset);
}

Agreement Agreement::of(const Floats& differences) {
  const std::vector<double> sums = sum_channels(differences);
  return {sums[0], sums[1]};
}

Floats measure_confidence(const ImagePair& pair, const Deformation& deformation) {
  const Descriptors fixed = pair.describe_fixed(0, 1);
  const Floats differences = smooth(compare_descriptors(fixed, pair.describe_moving(deformation, 0, 1), 2), 3);
  return make_image<RateConfidence>(pair.executor(), differences.size(), 1, differences);
}

}  // namespace volmatch
