// Pairs that are taken brick by brick, under sizes that make a small pair count as large.
#include <gtest/gtest.h>

#include <algorithm>

#include "core/compute/cpu/cpu_executor.h"
#include "core/compute/in_turn.h"
#include "core/errors.h"
#include "core/registration/guides/guidance.h"
#include "core/registration/large/brick.h"
#include "core/registration/large/seams.h"
#include "core/registration/layout.h"
#include "core/registration/memory.h"
#include "core/registration/prepare/background.h"
#include "core/registration/results.h"
#include "tests/support/analytic_images.h"
#include "tests/support/random_volumes.h"
#include "tests/support/recorded_pair.h"
#include "tests/support/separate_memory.h"

namespace volmatch::testing {
namespace {

using Motion = std::function<Double3(Double3)>;

/// Four bricks, which meet at x = 48 and y = 52.
constexpr Int3 kSize{97, 104, 40};
constexpr BrickSizes kSmall{.most_whole_voxels = 1e5,
                            .most_overview_voxels = 1e5,
                            .most_brick_voxels = 2.2e5,
                            .ramp = 8,
                            .halo = 20,
                            .pilot_side = 40,
                            .margin = 12};

Volume scan_of(const Motion& motion, unsigned seed) {
  const Waves fine(7, 1), coarse(19, 2);
  Volume volume(Grid{kSize}, PixelType::kFloat32);
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(0, 0.02);
  for (const Int3 at : voxels_of(kSize)) {
    const Double3 place = at.as<double>() + motion(at.as<double>());
    volume.as<float>()[offset_of(at, kSize)] = float(fine(place) + coarse(place) + noise(random));
  }
  return volume;
}

Double3 at_rest(Double3 /*point*/) { return {}; }
Double3 bending(Double3 point) {
  return {3 + 0.03 * point.x, 1.5 * std::sin(point.x / 20) - 2, 0.5 * std::sin(point.y / 15)};
}

bool is_inside(Int3 at) { return least(lesser(at, kSize - 1 - at)) >= 8; }
bool is_on_seam(Int3 at) { return is_inside(at) && lesser(std::abs(at.x - 48), std::abs(at.y - 52)) <= 8; }

class LargePairs : public ::testing::Test {
 protected:
  const Volume moving = scan_of(at_rest, 1);
  RegistrationSettings settings{.bricks = kSmall};
  std::unique_ptr<Executor> executor = make_cpu_executor();
};

TEST_F(LargePairs, AreAsAccurateAsWholeOnesAlsoOnSeams) {
  const Volume fixed = scan_of(bending, 2);
  const Recorded whole = record(*executor, fixed, moving, {}), bricks = record(*executor, fixed, moving, settings);
  ASSERT_EQ(bricks.decisions.tiles, 4);
  EXPECT_TRUE(bricks.verdict.matched() && bricks.decisions.precision_fit);
  EXPECT_LT(whole.error(bending, is_inside), 0.02);
  EXPECT_LT(bricks.error(bending, is_inside), 1.1 * whole.error(bending, is_inside));
  EXPECT_LT(bricks.error(bending, is_on_seam), 1.1 * whole.error(bending, is_on_seam));
  EXPECT_NEAR(bricks.verdict.similarity_before, whole.verdict.similarity_before, 0.01);
  EXPECT_NEAR(bricks.verdict.similarity_after, whole.verdict.similarity_after, 0.01);
  EXPECT_NEAR(*bricks.typical_uncertainty / *whole.typical_uncertainty, 1, 0.2);
  // Each voxel is written, and counted once.
  EXPECT_NEAR(bricks.statistics.length_sum / double(count(kSize)), bricks.error(at_rest), 1e-6);
  EXPECT_TRUE(std::ranges::all_of(bricks.uncertainty.as<float>(), [](float value) { return value > 0; }));
  EXPECT_NEAR(bricks.confidence.as<float>()[offset_of(kSize / 2, kSize)],
              whole.confidence.as<float>()[offset_of(kSize / 2, kSize)], 0.02);
}

TEST_F(LargePairs, KeepASlipThatCrossesTheirSeams) {
  const auto past_plane = [](Double3 point) { return point.y - 46 - 0.1 * point.x; };
  const Motion slipping = [&](Double3 point) { return Double3{1, 0.1, 0} * (past_plane(point) > 0 ? 4.0 : -3.0); };
  const Volume fixed = scan_of(slipping, 2);
  const Recorded whole = record(*executor, fixed, moving, {}), bricks = record(*executor, fixed, moving, settings);
  const auto is_beside_slip = [&](Int3 at) {
    return is_inside(at) && std::abs(std::abs(past_plane(at.as<double>())) - 6) < 2;
  };
  EXPECT_LT(bricks.error(slipping, is_beside_slip), 0.1);
  EXPECT_LT(bricks.error(slipping, is_on_seam), 1.1 * whole.error(slipping, is_on_seam));
  EXPECT_GT(bricks.statistics.least_jacobian, 0);
}

/// A source that owns its voxels.
std::shared_ptr<const VolumeSource> held_source(Volume volume) {
  const auto held = std::make_shared<std::pair<Volume, std::optional<ArraySource>>>(std::move(volume), std::nullopt);
  return {held, &held->second.emplace(held->first)};
}

/// It lies where the four bricks meet.
constexpr Double3 kBallCentre{48, 52, 20};

LabelMap ball_under(const Motion& motion) {
  Volume labels(Grid{kSize}, PixelType::kUint8);
  for (const Int3 at : voxels_of(kSize))
    labels.as<std::uint8_t>()[offset_of(at, kSize)] =
        int(length(at.as<double>() + motion(at.as<double>()) - kBallCentre) < 12);
  return {held_source(std::move(labels)), "a ball"};
}

TEST_F(LargePairs, TakeLandmarksLabelsAndChannels) {
  const Volume fixed = scan_of(bending, 2);
  Guidance guidance{.labels = std::make_shared<LabelPair>(ball_under(bending), ball_under(at_rest)),
                    .further = {{held_source(scan_of(bending, 3)), held_source(scan_of(at_rest, 4))}}};
  for (const Double3 point : {Double3{20, 20, 12}, {80, 25, 25}, {25, 85, 28}, {75, 80, 14}, kBallCentre})
    guidance.landmarks.push_back({point, point + bending(point)});
  settings.guidance = std::make_shared<Guidance>(std::move(guidance));
  const Recorded bricks = record(*executor, fixed, moving, settings);
  ASSERT_EQ(bricks.decisions.tiles, 4);
  EXPECT_LT(bricks.error(bending, is_inside), 0.03);
  EXPECT_GT(bricks.guidance.label_overlaps.at(0), 0.85);
  EXPECT_GT(bricks.guidance.channel_similarities.at(1), 0.5);
  ASSERT_EQ(bricks.guidance.landmark_misses.size(), 5);
  for (const double miss : bricks.guidance.landmark_misses) EXPECT_LT(miss, 0.05);
}

TEST_F(LargePairs, KeepABodyRigidAcrossTheirSeams) {
  const Volume fixed = scan_of(bending, 2);
  settings.guidance = std::make_shared<Guidance>(Guidance{.bodies = std::make_shared<LabelMap>(ball_under(at_rest))});
  const Recorded bricks = record(*executor, fixed, moving, settings);
  ASSERT_EQ(bricks.decisions.tiles, 4);
  const Affine map = bricks.guidance.bodies.at(0).map.value_or(Affine{});
  EXPECT_LT(length(map(kBallCentre) - kBallCentre - bending(kBallCentre)), 0.2);
  EXPECT_LT(bricks.error([&](Double3 point) { return map(point) - point; },
                         [](Int3 at) { return length(at.as<double>() - kBallCentre) < 12; }),
            1e-3);
}

TEST_F(LargePairs, DeformOnlyAlongTheirAxis) {
  const Motion distorting = [](Double3 point) { return Double3{2, 1.5 * std::sin(point.x / 20), -1}; };
  settings.along = 1;
  const Recorded bricks = record(*executor, scan_of(distorting, 2), moving, settings);
  ASSERT_EQ(bricks.decisions.tiles, 4);
  EXPECT_LT(bricks.error(distorting, is_inside), 0.1);
  const Affine back = bricks.linear.inverse();
  double across = 0;
  for (const Int3 at : voxels_of(kSize)) {
    const Double3 rest =
        back(at.as<double>() + bricks.field.as<Float3>()[offset_of(at, kSize)].as<double>()) - at.as<double>();
    across = greater(across, std::hypot(rest.x, rest.z));
  }
  EXPECT_LT(across, 1e-3);
}

TEST_F(LargePairs, FindAGrainThatTheOverviewMisses) {
  double of_bricks = 0, of_whole = 0;
  for (const Double3 middle : {Double3{24, 26, 20}, Double3{27, 21, 25}, Double3{21, 23, 26}, Double3{26, 25, 23}}) {
    const auto from_grain = [&](Double3 point) { return length(point - middle); };
    const Motion loose = [&](Double3 point) { return bending(point) + Double3{from_grain(point) < 9 ? 2.5 : 0, 0, 0}; };
    const Volume fixed = scan_of(loose, 2);
    const auto is_in_grain = [&](Int3 at) { return from_grain(at.as<double>()) < 5; };
    of_whole += record(*executor, fixed, moving, {}).error(loose, is_in_grain) / 4;
    of_bricks += record(*executor, fixed, moving, settings).error(loose, is_in_grain) / 4;
  }
  EXPECT_LT(of_bricks, of_whole + 0.05);
}

TEST_F(LargePairs, ShareThePilotsResolutionOnlyIfTheOverviewIsPreciseToo) {
  const Volume fixed = scan_of(at_rest, 2);
  const ArraySource fixed_source(fixed), moving_source(moving);
  const Scan first(fixed_source, nullptr, settings.tuning), second(moving_source, nullptr, settings.tuning);
  for (const bool is_precise : {false, true}) {
    Overview overview{
        plan_images(first, second, true, settings), is_precise, {}, Volume::field(fixed.grid), fixed.grid.centre(), {}};
    std::ranges::fill(overview.shifts.as<float>(), 0);
    overview.plan.stiffness = Stiffness{};
    const LargePair pair{first, second, overview.plan.sampling, overview, settings};
    BrickPlan plan = plan_bricks(pair, std::nullopt);
    run_pilot(pair, *executor, plan);
    EXPECT_EQ(plan.steps.precision, is_precise ? PrecisionUse::kAlways : PrecisionUse::kIfImagesAgree);
    EXPECT_EQ(plan.steps.resolution.has_value(), is_precise);
  }
}

TEST_F(LargePairs, GiveTheSameBytesOnAnyNumberOfExecutors) {
  const Volume fixed = scan_of(bending, 2);
  settings.step = 3;
  const Recorded alone = record(*executor, fixed, moving, settings);
  EXPECT_LT(alone.error(bending, [](Int3 at) { return is_inside(at * 3); }), 0.02);
  const std::unique_ptr<Executor> inner[] = {make_cpu_executor(), make_cpu_executor(), make_cpu_executor()};
  SeparateMemory first(*inner[0]), second(*inner[1]), third(*inner[2]);
  const Recorded shared = record(first, fixed, moving, settings, std::array<Executor*, 2>{&second, &third});
  EXPECT_GT(second.peak_memory(), 0);
  EXPECT_TRUE(same_bytes(shared.field, alone.field));
  EXPECT_TRUE(same_bytes(shared.confidence, alone.confidence));
  EXPECT_TRUE(same_bytes(shared.uncertainty, alone.uncertainty));
  EXPECT_EQ(shared.verdict.similarity_after, alone.verdict.similarity_after);
  EXPECT_LE(first.peak_memory(), plan_memory(first, fixed.grid, moving.grid, settings).working_bytes);
}

TEST_F(LargePairs, AreReadByRowsOfBricksForAGpu) {
  const Volume fixed = scan_of(bending, 2);
  SeparateMemory device(*executor);
  const auto with_room = [&](std::int64_t bytes) {
    settings.bricks.most_bytes_ahead = bytes;
    return record(device, fixed, moving, settings);
  };
  const Recorded unheld = with_room(0), by_bricks = with_room(4 * count(Int3{70, 74, 40})),
                 by_rows = with_room(1 << 30);
  EXPECT_TRUE(same_bytes(by_bricks.field, unheld.field));
  EXPECT_TRUE(same_bytes(by_rows.field, unheld.field));
  // Nothing is read a second time, and in a row the bricks share their halos.
  EXPECT_LT(by_bricks.fixed_read, unheld.fixed_read + 0.1);
  EXPECT_LT(by_rows.fixed_read, unheld.fixed_read - 0.4);
  EXPECT_LT(by_rows.moving_read, unheld.moving_read - 0.4);
}

TEST_F(LargePairs, TellOfAFailureToReadAhead) {
  const Volume fixed = scan_of(bending, 2);
  RecordingSource fixed_source(fixed);
  const ArraySource moving_source(moving);
  // The second row of bricks.
  fixed_source.is_unreadable = [](const Box& box) {
    return box.size.x == kSize.x && box.size.z == kSize.z && box.first.y > 20;
  };
  PreparedImage first(fixed_source, nullptr, settings.tuning), second(moving_source, nullptr, settings.tuning);
  SeparateMemory device(*executor);
  EXPECT_THROW(register_pair(device, first, second, settings, {}), std::out_of_range);
}

TEST_F(LargePairs, AreNotReadMoreOftenInLittleMemory) {
  SeparateMemory device(*executor);
  settings.memory_limit = 11 << 20;
  const Recorded bricks = record(device, scan_of(bending, 2), moving, settings);
  EXPECT_LT(bricks.error(bending, is_inside), 0.02);
  EXPECT_LE(device.peak_memory(), *settings.memory_limit);
  EXPECT_LT(bricks.fixed_read, 4.5);
  EXPECT_LT(bricks.moving_read, 6);
}

TEST_F(LargePairs, MayHaveBricksWithNothingToMatch) {
  Volume fixed = scan_of(bending, 2);
  for (const Int3 at : voxels_of(kSize)) {
    if (at.x > 26 && at.y > 30) fixed.as<float>()[offset_of(at, kSize)] = kMissing;
  }
  const Recorded bricks = record(*executor, fixed, moving, settings);
  EXPECT_LT(bricks.error(bending, [](Int3 at) { return is_inside(at) && (at.x < 20 || at.y < 24); }), 0.03);
  EXPECT_LT(bricks.error(bending), 2);
  EXPECT_GT(bricks.statistics.least_jacobian, 0.5);
}

TEST_F(LargePairs, TakeAMaskAndARegion) {
  Volume fixed = scan_of(bending, 2), mask(Grid{kSize}, PixelType::kUint8);
  const Volume elsewhere = scan_of([](Double3) { return Double3{0, 6, 0}; }, 2);
  for (const Int3 at : voxels_of(kSize)) {
    const std::int64_t index = offset_of(at, kSize);
    mask.as<std::uint8_t>()[index] = int(at.x + at.y < 130);
    if (at.x + at.y >= 130) fixed.as<float>()[index] = elsewhere.as<float>()[index];
  }
  const RecordingSource mask_source(mask);
  const Box region = settings.region.emplace(Box{{21, 15, 8}, {70, 81, 24}});
  const Recorded bricks = record(*executor, fixed, moving, settings, {}, &mask_source);
  EXPECT_GT(bricks.decisions.tiles, 1);
  const auto in_mask = [&](Int3 at) { return dot(region.first + at, {1, 1, 0}) < 124; };
  EXPECT_LT(bricks.error(bending, in_mask), 0.03);
  // What the mask hides has moved by eight voxels more.
  EXPECT_LT(bricks.error(bending, std::not_fn(in_mask)), 2);
}

TEST_F(LargePairs, FitALinearModelOnTheOverview) {
  const Motion turning = [](Double3 point) { return Double3{2 - 0.02 * point.y, 0.02 * point.x - 3, 1}; };
  settings.model = Model::kAffine;
  EXPECT_LT(record(*executor, scan_of(turning, 2), moving, settings).error(turning), 0.05);
}

TEST_F(LargePairs, ALinearModelHoldsNoFinerImageThanItUses) {
  const Motion shift = [](Double3) { return Double3{2.3, -1, 0.6}; };
  settings.model = Model::kRigid;
  settings.bricks.most_whole_voxels = 1e9;
  const Recorded coarse = record(*executor, scan_of(shift, 2), moving, settings);
  EXPECT_LT(coarse.error(shift), 0.05);
  const auto other = make_cpu_executor();
  record(*other, scan_of(shift, 2), moving, {.model = Model::kRigid});
  EXPECT_LT(executor->peak_memory(), 0.7 * double(other->peak_memory()));
}

TEST_F(LargePairs, ALinearModelKeepsTheVoxelsOfASmallFixedVolume) {
  const Motion shift = [](Double3) { return Double3{2.3, 1, 0.6}; };
  Volume part(Grid{Int3::all(36)}, PixelType::kFloat32);
  const Volume whole = scan_of(shift, 2);
  for (const Int3 at : voxels_of(part.grid.size))
    part.as<float>()[offset_of(at, part.grid.size)] = whole.as<float>()[offset_of(at, kSize)];
  settings.model = Model::kRigid;
  settings.bricks.most_whole_voxels = 1e9;
  EXPECT_TRUE(same_bytes(record(*executor, part, moving, settings).field,
                         record(*executor, part, moving, {.model = Model::kRigid}).field));
}

TEST_F(LargePairs, AreFirstLookedAtInFewBoxes) {
  Volume stripped = scan_of(at_rest, 2);
  for (const Int3 at : voxels_of(kSize)) {
    if (length(Double3{at.x - 48.0, at.y - 52.0, 0}) > 38) stripped.as<float>()[offset_of(at, kSize)] = -0.75;
  }
  const RecordingSource source(stripped), other_source(moving);
  const Tuning& tuning = settings.tuning;
  const Scan large(source, nullptr, tuning, kSmall), other(other_source, nullptr, tuning, kSmall);
  EXPECT_LT(source.reads, 400);
  EXPECT_TRUE(hides_tissue(large, other, {}, tuning));
  EXPECT_TRUE(share_a_rim(large, large, tuning));
  EXPECT_LT(source.reads, 650);
  const Scan held(source, nullptr, tuning);
  EXPECT_EQ(large.background(), -0.75);
  EXPECT_NEAR(large.intensity_map().scale / held.intensity_map().scale, 1, 0.1);
  EXPECT_NEAR(other.detail() / Scan(other_source, nullptr, tuning).detail(), 1, 0.1);
}

TEST_F(LargePairs, CanBeCancelledWhileTheOverviewIsRead) {
  settings.memory_limit = 11 << 20;
  const Volume fixed = scan_of(bending, 2);
  const RecordingSource fixed_source(fixed), moving_source(moving);
  PreparedImage first(fixed_source, nullptr, settings.tuning), second(moving_source, nullptr, settings.tuning);
  first.scan(kSmall), second.scan(kSmall);
  const auto read = [&] { return fixed_source.voxels_read + moving_source.voxels_read; };
  const std::int64_t before = read();
  const Progress cancel([](double share) {
    if (share > 0) throw std::runtime_error("cancelled");
  });
  EXPECT_THROW(register_pair(*executor, first, second, settings, {}, cancel), std::runtime_error);
  EXPECT_LT(read() - before, count(kSize));
}

TEST(LargePlans, HardlyGrowAndEndAtTheLimit) {
  const auto executor = make_cpu_executor();
  const auto bytes = [&](Int3 size) {
    const MemoryPlan plan = plan_memory(*executor, {size}, {size}, {.memory_limit = std::int64_t{1} << 36});
    return double(plan.working_bytes + plan.host_bytes) / (1 << 30);
  };
  EXPECT_LT(bytes(Int3::all(1536)), 4);
  EXPECT_LT(bytes(Int3::all(8192)), 8);
  EXPECT_LT(bytes({30000, 1000, 1000}), 4);
  EXPECT_THROW(bytes({8192, 8193, 8192}), InputError);
}

TEST(Seams, JoinBricksAsOneWeightedSumWould) {
  const auto executor = make_cpu_executor();
  constexpr int kRamp = 4;
  const Int3 size{77, 51, 60}, nodes = (size + 1) / 2;
  const std::vector<Tile> bricks = lay_bricks(size, {.most_brick_voxels = 5e4, .ramp = kRamp, .halo = 6});
  ASSERT_GE(bricks.size(), 12);
  const auto value_of = [](std::size_t brick, Int3 node) { return double(brick) + 0.1 * node.x - 0.01 * node.z; };
  const auto expected = [&](Int3 node) {
    double sum = 0;
    for (std::size_t index = 0; index < bricks.size(); ++index) {
      const Box core = bricks[index].core.coarser(1);
      double share = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const double from_first = core.first[axis] > 0 ? node[axis] + 0.5 - core.first[axis] : kRamp;
        const double from_end = core.end()[axis] < nodes[axis] ? core.end()[axis] - node[axis] - 0.5 : kRamp;
        share *= clamped(lesser(from_first, from_end) / kRamp + 0.5, 0.0, 1.0);
      }
      sum += share * value_of(index, node);
    }
    return sum;
  };
  Seams seams;
  std::vector<int> written(count(size));
  for (std::size_t index = 0; index < bricks.size(); ++index) {
    const Joint joint(bricks[index].coarser(1), nodes, kRamp);
    const Box& box = joint.brick.box;
    const Floats values =
        tabulate(*executor, box.size, 1, [&](Int3 at, int) { return value_of(index, box.first + at); });
    seams.join(joint, values, [&](const Floats& complete) {
      const HostImage<float> found(complete);
      for (const Int3 at : voxels_of(found.size)) ASSERT_NEAR(found(at), expected(joint.complete.first + at), 1e-4);
    });
    const Box voxels = joint.voxels({size}, Grid{size}.scaled(Double3::all(2))).core;
    for (const Int3 at : voxels_of(voxels.size)) ++written[offset_of(voxels.first + at, size)];
  }
  EXPECT_EQ(std::ranges::count(written, 1), count(size));
}

/// Joins the displacements, in nodes, of the bricks of `grid`, and counts the written voxels that fold or are missing.
std::int64_t write_and_count_folds(const Grid& grid, const Grid& dense, int step, Volume& written,
                                   const std::function<Double3(const Tile&, Int3)>& field_in) {
  const auto executor = make_cpu_executor();
  const Grid nodes = grid.scaled(Double3::all(2));
  const RegistrationSettings settings{.step = step};
  const Tiler tiler = tiler_for(*executor, grid.size, grid.size, settings);
  std::ranges::fill(written.as<float>(), kMissing);
  MemorySink sink(written, *executor);
  const Outputs outputs(dense, settings, {&sink});
  Seams seams;
  for (const Tile& brick : lay_bricks(grid.size, {.most_brick_voxels = 1})) {
    const Joint joint(brick.coarser(1), nodes.size, settings.bricks.ramp);
    const Box& box = joint.brick.box;
    const auto value = [&](Int3 at, int axis) { return field_in(brick, box.first + at)[axis]; };
    seams.join(joint, tabulate(*executor, box.size, 3, value), [&](Floats& complete) {
      NodeField field{{}, nodes.cropped(joint.complete), std::move(complete), joint.held()};
      outputs.write_fields(tiler, field, [&](const Grid& own) { return joint.voxels(own, nodes); });
      complete = std::move(field.nodes);
    });
  }
  const Int3 size = written.grid.size;
  const auto at = [&](Int3 voxel) {
    voxel = lesser(greater(voxel, Int3{}), size - 1);
    return written.grid.physical_from_index(voxel.as<double>()).as<float>() +
           written.as<Float3>()[offset_of(voxel, size)];
  };
  return std::ranges::count_if(voxels_of(size), [&](Int3 voxel) {
    const auto across = [&](int axis) { return at(voxel + Int3::unit(axis)) - at(voxel - Int3::unit(axis)); };
    return !(Mat3<float>{across(0), across(1), across(2)}.determinant() > 0);
  });
}

TEST(Seams, DoNotFoldWhereBricksDisagree) {
  const Grid grid{{100, 90, 80}};
  // Neighbours run into each other by more than their ramp is long.
  const auto inward = [](const Tile& brick, Int3) {
    return lesser(brick.core.first, Int3::all(1)).as<double>() * -9.0 + 4.5;
  };
  for (const int step : {1, 3}) {
    Volume written = Volume::field(grid.every(step));
    EXPECT_EQ(write_and_count_folds(grid, grid, step, written, inward), 0) << step;
    EXPECT_NEAR(written.as<Float3>()[offset_of({1, 1, 1}, written.grid.size)].x, 9, 0.1);
  }
}

TEST(Seams, DoNotFoldWhereALongSlipIsThinned) {
  const Grid grid{{132, 130, 70}};
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto unit = [](Double3 vector) { return vector / length(vector); };
  const auto any_vector = [&] { return Double3{normal(random), normal(random), normal(random)}; };
  // Half the slip and half the width of its shear band, in nodes.
  for (const auto& [slip, width] : {std::pair{10.0, 5.0}, {10.0, 5.0}, {4.0, 1.5}}) {
    // Some bricks hold no voxel at a step of 50. A step of 1 comes with thick slices.
    for (const int step : {2, 3, 4, 5, 8, 50, 1, 1}) {
      const Double3 across = unit(any_vector()), along = unit(cross(across, any_vector())) * slip;
      const auto slipping = [&, band = width](const Tile&, Int3 node) {
        return along * clamped(dot(across, node.as<double>() - Double3{30, 36, 17}) / band, -1.0, 1.0);
      };
      const Grid dense = step == 1 ? grid.scaled({1, 1, 6}) : grid;
      Volume written = Volume::field(dense.every(step));
      EXPECT_EQ(write_and_count_folds(grid, dense, step, written, slipping), 0) << slip << ", " << step;
      double longest = 0;
      for (const Float3 vector : written.as<Float3>()) longest = greater<double>(longest, length(vector));
      EXPECT_GT(longest, 1.9 * slip) << slip << ", " << step;
    }
  }
}

TEST(Turns, ComeInOrderAndEndWithTheFirstFailure) {
  const std::unique_ptr<Executor> owned[] = {make_cpu_executor(), make_cpu_executor(), make_cpu_executor()};
  const std::array executors{owned[0].get(), owned[1].get(), owned[2].get()};
  std::vector<std::size_t> order;
  const auto job = [&](std::size_t index, Executor&, const Progress&, const std::function<void()>& await_turn) {
    await_turn();
    if (index == 5) throw InputError("the file shrank");
    order.push_back(index);
  };
  EXPECT_THROW(run_in_turn(executors, 20, job, {}), InputError);
  EXPECT_EQ(order, (std::vector<std::size_t>{0, 1, 2, 3, 4}));
}

}  // namespace
}  // namespace volmatch::testing
