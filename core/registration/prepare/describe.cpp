#include "core/registration/prepare/describe.h"

#include "core/compute/filters.h"
#include "core/registration/prepare/descriptor_stages.h"

namespace volmatch {
namespace {

template <int Dilation>
Descriptors describe_dilated(const Floats& image, float noise_floor) {
  constexpr float kPatchVoxels = 27;
  Executor& executor = image.executor();
  const auto distances =
      make_image<PatchDistances<Dilation>, std::uint32_t>(executor, image.size(), kDescriptorWords, image);
  return make_image<Describe<Dilation>, std::uint32_t>(executor, image.size(), kDescriptorWords, distances,
                                                       kPatchVoxels * noise_floor);
}

}  // namespace

Descriptors describe_sharply(const Floats& image, float noise_floor) { return describe_dilated<1>(image, noise_floor); }

Descriptors describe_widely(const Floats& image, float noise_floor) { return describe_dilated<2>(image, noise_floor); }

Descriptors pool(Descriptors descriptors, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    descriptors = make_image<PoolDescriptors, std::uint32_t>(descriptors.executor(), halved(descriptors.size()),
                                                             kDescriptorWords, descriptors);
  }
  return descriptors;
}

}  // namespace volmatch
