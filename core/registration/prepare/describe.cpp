#include "core/registration/prepare/describe.h"

#include "core/compute/filters.h"
#include "core/registration/prepare/descriptor_stages.h"

namespace volmatch {
namespace {

template <int Dilation>
DescriptorSlab describe_dilated(const Floats& image, float noise_floor, Slices slices) {
  constexpr float kPatchVoxels = 27;
  Executor& executor = image.executor();
  const auto distances = make_slab<PatchDistances<Dilation>, std::uint32_t>(
      executor, image.size(), kDescriptorWords, slices.grown(Dilation, image.size().z), image);
  return make_slab<Describe<Dilation>, std::uint32_t>(executor, image.size(), kDescriptorWords, slices, distances,
                                                      kPatchVoxels * noise_floor);
}

}  // namespace

DescriptorSlab describe_sharply(const Floats& image, float noise_floor, Slices slices) {
  return describe_dilated<1>(image, noise_floor, slices);
}

Descriptors describe_cells(const Floats& image, float noise_floor) {
  Descriptors cells(image.executor(), halved(image.size()), kDescriptorWords);
  for (const Slices slices : kDescribingSlabs.cut(cells.size(), 8)) {
    const DescriptorSlab voxels = describe_dilated<2>(image, noise_floor, slices.finer(image.size().z));
    image.executor().run(cells.size(), slices, PoolDescriptors{voxels, cells});
  }
  return cells;
}

Descriptors pool(Descriptors descriptors, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    descriptors = make_image<PoolDescriptors, std::uint32_t>(descriptors.executor(), halved(descriptors.size()),
                                                             kDescriptorWords, descriptors);
  }
  return descriptors;
}

}  // namespace volmatch
