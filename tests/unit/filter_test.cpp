// Filters against plain loops, at sizes that take every path through the processors' own.
#include <algorithm>
#include <functional>

#include "core/compute/filter_stages.h"
#include "core/compute/filters.h"
#include "core/geometry/interpolate.h"
#include "core/registration/prepare/contrast.h"
#include "core/registration/prepare/describe.h"
#include "core/registration/prepare/descriptor_stages.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using FilterTest = BackEndTest;

Floats noise_with_gaps(Executor& executor, Int3 size, int channels) {
  std::mt19937 random(size.x);
  return tabulate(executor, size, channels,
                  [&](Int3, int) { return random() % 1999 == 0 ? kMissing : float(random() % 1000) / 777; });
}

/// NaN is unequal to itself.
std::vector<float> comparable(std::vector<float> values) {
  std::ranges::replace_if(values, std::not_fn(is_known), -1);
  return values;
}

void smooth_axis(HostImage<float>& image, int axis, float scale) {
  const HostImage in = image;
  const Int3 step = Int3::unit(axis);
  auto out = image.values.begin();
  for (int channel = 0; out != image.values.end(); ++channel) {
    const FloatsIn plane = in.view().plane(channel);
    for (const Int3 at : voxels_of(image.size))
      *out++ = (plane.nearest(at - step) + plane.nearest(at + step) + 2 * plane(at)) * scale;
  }
}

TEST_P(FilterTest, SmoothingGivesTheBytesOfOneAxisAtATime) {
  for (const Int3 size : {Int3{1, 1, 1}, {2, 3, 1}, {1, 2, 19}, {33, 1, 2}, {29, 5, 9}, {3, 99, 18}, {70, 101, 75}}) {
    const Floats image = noise_with_gaps(executor(), size, 2);
    HostImage expected(image);
    for (int passes = 1; passes <= 3; ++passes) {
      for (int axis = 0; axis < 3; ++axis) smooth_axis(expected, axis, axis == 2 ? 1.0F / 64 : 1);
      ASSERT_TRUE(comparable(smooth(image, passes).download()) == comparable(expected.values))
          << size.x << " " << passes;
      if (passes > 1) continue;
      std::vector<float> partly = image.download();
      for (std::size_t at = 0; at < partly.size(); ++at) partly[at] = partly[at] * 0.25F + expected.values[at] * 0.75F;
      ASSERT_TRUE(comparable(smooth_partly(image, 0.75F).download()) == comparable(partly)) << size.x;
    }
  }
}

TEST_P(FilterTest, HalvingAveragesWhatIsKnown) {
  for (const Int3 size : {Int3{1, 2, 3}, {31, 5, 4}, {32, 4, 5}, {67, 6, 7}}) {
    std::mt19937 random(size.x);
    const Floats image = tabulate(executor(), size, 1, [&](Int3 at, int) {
      return int(random() % 64) < at.x ? kMissing : float(random() % 1000) / 777;
    });
    const HostImage values(image), half(halve(image, 2));
    for (const Int3 cell : voxels_of(half.size)) {
      double sum = 0, known = 0;
      for (const Int3 tap : voxels_of(Int3::all(4))) {
        const float value = values.view().nearest(cell * 2 - 1 + tap);
        const auto weight = double(count(Int3::all(1) + lesser(tap, Int3::all(3) - tap) * 2));
        if (is_known(value)) sum += weight * value, known += weight;
      }
      ASSERT_EQ(is_known(half(cell)), known >= 256);
      ASSERT_TRUE(known < 256 || std::abs(half(cell) - 2 * sum / known) < 1e-5);
    }
  }
}

TEST_P(FilterTest, UpsamplingInterpolatesUpToTheEndsOfEveryRow) {
  for (int width = 1; width <= 70; ++width) {
    const Int3 size{width, 3, 4};
    const Floats coarse = uniform_noise(executor(), halved(size), 3, 1, width);
    const Floats fine = uniform_noise(executor(), size, 3, 1, 100);
    const HostImage nodes(coarse), own(fine), doubled(upsample(coarse, size, 2)), sum(add_coarse(fine, coarse, 2));
    for (const Int3 at : voxels_of(size)) {
      const Double3 expected = interpolate_linear(at.as<double>() / 2 - 0.25, nodes.size, [&](Int3 node) {
        return nodes.view().vector(node).as<double>() * 2.0;
      });
      ASSERT_LT(length(doubled.view().vector(at).as<double>() - expected), 1e-5) << width;
      ASSERT_LT(length((sum.view().vector(at) - own.view().vector(at)).as<double>() - expected), 1e-5) << width;
    }
  }
}

TEST_P(FilterTest, SumsTakeEveryValueOfEachChannelOnce) {
  for (const Int3 size : {Int3{1, 1, 1}, {5, 37, 2}, {16, 1, 19}, {41, 18, 17}}) {
    // Sums of small whole numbers are exact in any order.
    const auto value = [&](Int3 at, int channel) { return int(offset_of(at, size) % 97) - 40 * channel; };
    std::vector<double> expected(2);
    for (const Int3 at : voxels_of(size)) expected[0] += value(at, 0), expected[1] += value(at, 1);
    const Floats image = tabulate(executor(), size, 2, value);
    EXPECT_EQ(sum_channels(image), expected);
    EXPECT_TRUE(std::ranges::equal(channel_sums(image).download(), expected));
  }
}

/// A stage, whose last member is its output, one voxel at a time on the host.
template <class Stage, class T, class... Members>
std::vector<T> by_voxel(Int3 size, int channels, const Members&... members) {
  std::vector<T> values(count(size) * channels);
  for (const Int3 at : voxels_of(size)) Stage{members..., {values.data(), size}}(at);
  return values;
}

TEST_P(FilterTest, RowsOfEveryWidthGiveTheBytesOfSingleVoxels) {
  for (int width = 1; width <= 76; ++width) {
    const Int3 size{width, 4, 5};
    const Floats image = noise_with_gaps(executor(), size, 1);
    const HostImage values(image);
    ASSERT_EQ(comparable(halve(image).download()),
              comparable(by_voxel<Halve, float>(halved(size), 1, values.view(), 1.0F)));
    const auto distances = by_voxel<PatchDistancesWide, std::uint32_t>(size, 3, values.view());
    const auto descriptors =
        by_voxel<DescribeWide, std::uint32_t>(size, 3, DescriptorsIn{distances.data(), size}, 27.0F);
    const auto near = by_voxel<PatchDistancesNear, std::uint32_t>(size, 3, values.view());
    ASSERT_EQ(describe_sharply(image, 1, {0, size.z}).held().download(),
              (by_voxel<DescribeNear, std::uint32_t>(size, 3, DescriptorsIn{near.data(), size}, 27.0F)));
    ASSERT_EQ(describe_cells(image, 1).download(),
              (by_voxel<PoolDescriptors, std::uint32_t>(halved(size), 3, DescriptorsIn{descriptors.data(), size})));
  }
}

TEST_P(FilterTest, ContrastIsTheMedianOfWhatIsNotFlat) {
  const Int3 size{25, 21, 19};
  constexpr float kAir = 0.3F;
  std::mt19937 random(1);
  const Floats image =
      tabulate(executor(), size, 1, [&](Int3 at, int) { return at.x < 9 ? 0 : squared(float(random() % 999) / 999); });
  const HostImage values(image);
  std::vector<float> overall, in_subject;
  for (const Int3 at : voxels_of(size)) {
    float sum = 0;
    for (int face = 0; face < 6; ++face) sum += squared(values.view().nearest(at + face_step(face)) - values(at));
    if (sum / 6 <= 1e-9F) continue;
    overall.push_back(sum / 6);
    if (values(at) > kAir) in_subject.push_back(sum / 6);
  }
  std::ranges::sort(overall);
  std::ranges::sort(in_subject);
  ContrastSample sample(size, kAir);
  sample.add(sample.take(image, {{{}, size}, {{}, size}}).download());
  EXPECT_EQ(sample.contrast({}).overall, overall[overall.size() / 2]);
  EXPECT_EQ(sample.contrast({}).in_subject, in_subject[in_subject.size() / 2]);
}

VOLMATCH_ON_ALL_BACK_ENDS(FilterTest);

}  // namespace
}  // namespace volmatch::testing
