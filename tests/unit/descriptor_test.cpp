// Descriptors against their definition, in double precision and with no shared sums.
#include <algorithm>
#include <array>
#include <numeric>

#include "core/compute/filters.h"
#include "core/registration/prepare/descriptor_stages.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using Channels = std::array<double, 12>;
using DescriptorTest = BackEndTest;
constexpr float kNoiseFloor = 0.5F;

/// For each pair of neighbours that are not opposite, how alike their 3³ patches are. In rising order.
Channels naive_descriptor(const HostImage<float>& image, Int3 at, int dilation) {
  Channels channels{};
  auto* distance = channels.begin();
  for (int first = 0; first < 6; ++first) {
    for (int second = first / 2 * 2 + 2; second < 6; ++second, ++distance) {
      for (const Int3 offset : voxels_of(Int3::all(3))) {
        const Int3 centre = at + offset - 1;
        *distance +=
            squared(image(centre + face_step(first) * dilation) - image(centre + face_step(second) * dilation));
      }
    }
  }
  const double lowest = std::ranges::min(channels);
  const double spread = std::accumulate(channels.begin(), channels.end(), 0.0) / 12 - lowest + kNoiseFloor;
  for (double& value : channels) value = 127 * std::pow(std::max(0.0, 1 - (value - lowest) / spread / 4), 4);
  std::ranges::sort(channels);
  return channels;
}

Channels unpack(const HostImage<std::uint32_t>& descriptors, Int3 at) {
  Channels channels{};
  for (int index = 0; index < 12; ++index) channels[index] = descriptors(at, index / 4) >> index % 4 * 8 & 127;
  return channels;
}

template <int Dilation>
Image<std::uint32_t> describe_image(const Floats& image) {
  Executor& executor = image.executor();
  const auto distances = make_image<PatchDistances<Dilation>, std::uint32_t>(executor, image.size(), 3, image);
  return make_image<Describe<Dilation>, std::uint32_t>(executor, image.size(), 3, distances, kNoiseFloor);
}

TEST_P(DescriptorTest, EqualsTheDefinition) {
  const Floats image = uniform_noise(executor(), {37, 11, 10}, 1, 1, 1);
  const HostImage values(image);
  for (const int dilation : {1, 2}) {
    const HostImage found(dilation == 1 ? describe_image<1>(image) : describe_image<2>(image));
    double error_sum = 0, channels = 0;
    for (const Int3 at : voxels_of(image.size(), dilation + 1)) {
      Channels own = unpack(found, at);
      std::ranges::sort(own);
      const Channels expected = naive_descriptor(values, at, dilation);
      for (int channel = 0; channel < 12; ++channel, ++channels) {
        // Distances keep eight bits.
        ASSERT_NEAR(own[channel], expected[channel], 4);
        error_sum += std::abs(own[channel] - expected[channel]);
      }
    }
    EXPECT_LT(error_sum / channels, 0.4);
  }
}

TEST_P(DescriptorTest, IsMissingJustWhereAPatchMeetsAMissingVoxel) {
  const Int3 size{30, 13, 13}, gap{15, 6, 6};
  const HostImage found(describe_image<1>(
      tabulate(executor(), size, 1, [&](Int3 at, int) { return at == gap ? kMissing : float(at.x * at.y % 7); })));
  for (const Int3 at : voxels_of(size)) {
    bool meets = false;
    for (int face = 0; face < 6; ++face) {
      const Int3 apart = at + face_step(face) - gap;
      meets |= greatest(apart * apart) <= 1;
    }
    ASSERT_EQ((found(at) & kMissingBit) != 0, meets);
  }
}

TEST_P(DescriptorTest, PoolsToTheMeanOfACell) {
  const auto fine = describe_image<1>(uniform_noise(executor(), {44, 6, 4}, 1, 1, 2));
  const HostImage members(fine);
  const HostImage pooled(make_image<PoolDescriptors, std::uint32_t>(executor(), fine.size() / 2, 3, fine));
  for (const Int3 cell : voxels_of(pooled.size)) {
    for (int channel = 0; channel < 12; ++channel) {
      double sum = 0;
      for (const Int3 member : voxels_of(Int3::all(2))) sum += unpack(members, cell * 2 + member)[channel];
      ASSERT_NEAR(unpack(pooled, cell)[channel], sum / 8, 0.5);
    }
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(DescriptorTest);

}  // namespace
}  // namespace volmatch::testing
