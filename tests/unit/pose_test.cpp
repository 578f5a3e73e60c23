// The scores of poses and shifts against their definitions.
#include "core/compute/filters.h"
#include "core/registration/pose/pose_scorer.h"
#include "core/registration/pose/rigid_maps.h"
#include "core/registration/pose/scoring_stages.h"
#include "core/registration/pose/shift_search.h"
#include "core/registration/pose/wide_search_stages.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

class PoseScores : public BackEndTest {
 protected:
  static constexpr int kPoints = 32, kPoses = 19;

  PoseScores() {
    for (FeaturePoint& point : points) {
      point.place = Float3{uniform(), uniform(), uniform()} * 7;
      for (float& value : point.feature.values) value = uniform();
    }
    for (const Mat3<double>& turn : even_rotations(kPoses)) poses.push_back({{turn * (poses.size() % 2 ? -1.1 : 1)}});
  }

  Floats random_features(Int3 size) {
    return tabulate(executor(), size, kKnownChannel + 1,
                    [&](Int3, int channel) { return channel < kKnownChannel ? uniform() : float(uniform() > -0.4F); });
  }
  float uniform() { return std::uniform_real_distribution<float>(-0.5F, 0.5F)(random_); }

  std::vector<FeaturePoint> points{kPoints};
  std::vector<ScoredPose> poses;

 private:
  std::mt19937 random_{1};
};

float shift_score(const HostImage<float>& features, std::span<const FeaturePoint> points, const Placement& placement,
                  Int3 shift) {
  int sum = 0, known = 0;
  for (std::size_t index = 0; index < points.size(); ++index) {
    const Int3 cell = shift + (placement.cell_from_point(points[index].place) + 100.5F).as<int>() - 100;
    if (!features.view().contains(cell)) continue;
    const auto own = QuantisedFeature::of(placement.turn(points[index].feature), false),
               other = QuantisedFeature::of(Orientation::load(features.view(), cell), false);
    for (int channel = 0; channel < kOrientationChannels; ++channel) sum += own[channel] * other[channel];
    if (index % 4 == 0) known += 4 * int(features(cell, kKnownChannel));
  }
  return float(sum) / std::sqrt(float(known) + float(points.size()) / 8);
}

TEST_P(PoseScores, TheBestShiftIsThatOfAPlainSearch) {
  const Floats table = placements_of(executor(), poses, {}, {});
  const HostImage placements(table);
  // Shifts past every face, in the middle of a larger volume, and across a single slice.
  for (const auto& [size, visited] : {std::pair<Int3, Box>{{9, 7, 6}, {{-2, -1, -2}, {13, 10, 9}}},
                                      {{40, 30, 25}, {{15, 12, 11}, {3, 7, 2}}},
                                      {{1, 12, 5}, {{-1, 0, 0}, {3, 12, 5}}}}) {
    const Floats image = random_features(size);
    const HostImage features(image);
    const std::vector<ScoredShift> found =
        ShiftSearch(image, visited, Int3::all(7)).run(Image<FeaturePoint>::uploaded(executor(), points), table, kPoses);
    ASSERT_EQ(found.size(), kPoses);
    for (int pose = 0; pose < kPoses; ++pose) {
      const Placement placement(placements.view(), pose);
      float best = -1e9F;
      for (const Int3 at : voxels_of(visited.size))
        best = std::max(best, shift_score(features, points, placement, visited.first + at));
      EXPECT_EQ(found[pose].score, best);
      EXPECT_EQ(shift_score(features, points, placement, found[pose].cell), best);
    }
  }
}

TEST_P(PoseScores, PointsScoreTheInterpolatedFeatures) {
  const Int3 size{17, 16, 18};
  const Floats image = random_features(size);
  const HostImage features(image);
  const Floats table = placements_of(executor(), poses, {{}, {8, 7.5, 8.3}}, {});
  const HostImage placements(table);
  const auto packed = make_image<PackFeatures, PackedFeature>(executor(), size + 2, 1, image);
  const auto list = Image<FeaturePoint>::uploaded(executor(), points);
  const HostImage found(
      make_image<ScorePoints>(executor(), {kPoses, kPoints / ScorePoints::kGroup, 1}, 2, packed, list.data(), table));
  for (const Int3 at : voxels_of(found.size)) {
    const Placement placement(placements.view(), at.x);
    double products = 0, squares = 0;
    for (const FeaturePoint& point :
         std::span(points).subspan(std::size_t(at.y) * ScorePoints::kGroup, ScorePoints::kGroup)) {
      const auto other = [&](int channel) {
        return interpolate_linear(placement.cell_from_point(point.place), size, features.view().plane(channel));
      };
      for (int channel = 0; channel < kOrientationChannels; ++channel)
        products += placement.turn(point.feature)[channel] * other(channel);
      squares += point.feature.squared_length() * other(kKnownChannel);
    }
    EXPECT_NEAR(found(at, 0), products, 1e-4);
    EXPECT_NEAR(found(at, 1), squares, 1e-4);
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(PoseScores);

}  // namespace
}  // namespace volmatch::testing
