// What the command line cannot reach: each instruction set, and fields that fold badly.
#include "app/library/registration.h"

#include <functional>

#include "core/compute/filters.h"
#include "core/registration/output/dense_output.h"
#include "core/registration/output/unfold.h"
#include "tests/support/back_ends.h"
#include "tests/support/random_volumes.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

using RegistrationStages = BackEndTest;

TEST_P(RegistrationStages, GiveTheBytesOfTheBestInstructionSet) {
  const RegistrationInputs inputs = WarpedPair(41).make();
  const RegistrationSettings settings{.with_confidence = true};
  const Registration result = register_volumes(executor(), inputs, settings);
  hwy::SetSupportedTargetsForTest(0);
  const Registration expected = register_volumes(*make_cpu_executor(), inputs, settings);
  EXPECT_TRUE(result.verdict.matched());
  EXPECT_TRUE(same_bytes(result.field, expected.field));
  EXPECT_TRUE(same_bytes(*result.confidence, *expected.confidence));
}

// Large enough for a GPU's threads to take several rows, and of a height that these do not divide.
TEST_P(RegistrationStages, SmoothAndDescribeLargeImagesAlike) {
  const Int3 size{70, 101, 75};
  std::mt19937 random(1);
  std::vector<float> values(count(size));
  for (float& value : values) value = random() % 999 == 0 ? kMissing : float(random() % 1000) / 1000;
  const auto results = [&](Executor& processor) {
    const Floats image = Floats::uploaded(processor, values.data(), size);
    std::vector<float> smoothed = smooth(image, 1).download();
    std::ranges::replace_if(smoothed, std::not_fn(is_known), -1);
    return std::tuple(smoothed, describe_sharply(image, 0.02F, {0, size.z}).held().download(),
                      describe_cells(image, 0.003F).download());
  };
  const auto found = results(executor());
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_TRUE(found == results(*make_cpu_executor()));
}

TEST_P(RegistrationStages, UnfoldAKnotAndLeaveTheRest) {
  const Int3 size{40, 13, 12};
  std::mt19937 random(1);
  std::vector<float> values(3 * count(size));
  const FloatsOut field{values.data(), size};
  for (std::int64_t index = 0; index < count(Int3::all(4)); ++index) {
    for (int axis = 0; axis < 3; ++axis)
      field(voxel_at(index, Int3::all(4)) + 2, axis) = float(random() % 300) / 100 - 1.5F;
  }
  const auto least_determinant = [&] {
    float lowest = 1;
    for (std::int64_t index = 0; index < count(size - 1); ++index) {
      const Int3 at = voxel_at(index, size - 1);
      const auto edge = [&](int axis) {
        return Float3::unit(axis) + field.vector(at + Int3::unit(axis)) - field.vector(at);
      };
      lowest = std::min(lowest, dot(edge(0), cross(edge(1), edge(2))));
    }
    return lowest;
  };
  field({38, 6, 6}) = 0.3F;
  ASSERT_LT(least_determinant(), -1);
  Floats image = Floats::uploaded(executor(), values.data(), size, 3);
  unfold(Tiler(executor(), 1 << 30, 0, 0), image, 0.03F);
  image.download_to(values.data());
  EXPECT_GT(least_determinant(), 0.029F);
  EXPECT_EQ(field({38, 6, 6}), 0.3F);
}

TEST_P(RegistrationStages, AFieldThatFoldsOnEveryScaleBecomesSound) {
  const Grid grid{{48, 40, 32}};
  std::vector<float> values(3 * grid.voxels());
  const FloatsOut nodes{values.data(), grid.size};
  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  for (std::int64_t index = 0; index < grid.voxels(); ++index) {
    const Int3 at = voxel_at(index, grid.size);
    // The middle half is mirrored along x.
    const float mirrored = -2 * clamped(float(at.x - 24), -12.0F, 12.0F);
    nodes.set_vector(at, {mirrored + noise(random), noise(random), noise(random)});
  }
  NodeField field{{}, grid, Floats::uploaded(executor(), values.data(), grid.size, 3)};
  const Tile all{{{}, grid.size}, {{}, grid.size}};
  EXPECT_GT(write_unfolded_field(Tiler(executor(), 1 << 30, 0, 0), field, grid, all, nullptr, {}).least_jacobian, 0);
}

VOLMATCH_ON_ALL_BACK_ENDS(RegistrationStages);

}  // namespace
}  // namespace volmatch::testing
