// The registration of a part of the fixed volume.
#include <gtest/gtest.h>

#include <algorithm>

#include "core/compute/cpu/cpu_executor.h"
#include "core/errors.h"
#include "tests/support/recorded_pair.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

class Region : public ::testing::Test {
 protected:
  /// With the moving volume's origin at `shift`.
  Recorded run(Double3 shift = {}) {
    inputs.moving.grid.physical_from_index.offset = shift;
    return record(*executor, inputs.fixed, inputs.moving, settings);
  }
  double error_of(const Recorded& result, Double3 shift = {}) const {
    return result.error([&](Double3 point) { return pair.displacement(point) + shift; });
  }

  const WarpedPair pair{112};
  RegistrationInputs inputs = pair.make();
  RegistrationSettings settings{.region = Box{{21, 50, 60}, {35, 30, 33}}, .step = 2, .bricks = {.margin = 10}};
  std::unique_ptr<Executor> executor = make_cpu_executor();
};

TEST_F(Region, ReadsAndWritesOnlyItsPart) {
  const Recorded result = run();
  EXPECT_TRUE(result.verdict.matched());
  EXPECT_EQ(result.field.grid.size, (Int3{18, 15, 17}));
  EXPECT_EQ(result.field.grid.physical_from_index.offset, (Double3{21, 50, 60}));
  EXPECT_LT(error_of(result), 0.03);
  EXPECT_LT(result.fixed_read, 0.11);
  EXPECT_LT(result.moving_read, 0.4);
}

TEST_F(Region, IsFoundWhereItHasMovedOutOfTheFirstWindow) {
  for (const Double3 shift : {Double3{22, 0, 0}, Double3{-20, 50, 70}}) {
    const Recorded result = run(shift);
    EXPECT_TRUE(result.verdict.matched());
    EXPECT_LT(error_of(result, shift), 0.03);
  }
}

TEST_F(Region, KeepsTheStartIfNothingMatches) {
  std::ranges::shuffle(inputs.moving.as<std::uint16_t>(), std::mt19937(1));
  const Recorded result = run();
  EXPECT_FALSE(result.verdict.matched());
  EXPECT_EQ(result.error([](Double3) { return Double3{}; }), 0);
}

TEST_F(Region, IsNotMatchedByItsSurroundings) {
  settings.bricks.margin = 40;
  const Box unrelated = settings.region->grown(Int3::all(8), inputs.fixed.grid.size);
  const auto voxels = inputs.fixed.as<std::uint16_t>();
  for (std::int64_t index = 0; index < count(unrelated.size); ++index) {
    const Int3 at = unrelated.first + voxel_at(index, unrelated.size), size = inputs.fixed.grid.size;
    voxels[offset_of(at, size)] = inputs.moving.as<std::uint16_t>()[offset_of(size - 1 - at, size)];
  }
  EXPECT_FALSE(run().verdict.matched());
}

TEST_F(Region, MustLieInsideTheVolume) {
  for (const Box& box : {Box{{-1, 0, 0}, {9, 9, 9}}, Box{{0, 0, 104}, {9, 9, 9}}, Box{{5, 5, 5}, {9, 0, 9}}}) {
    settings.region = box;
    EXPECT_THROW(plan_memory(*executor, inputs.fixed.grid, inputs.moving.grid, settings), UsageError);
    EXPECT_THROW(run(), UsageError);
  }
}

}  // namespace
}  // namespace volmatch::testing
