// The parts of the pose search against their definitions.
#include "core/compute/filters.h"
#include "core/registration/motion/rigid_maps.h"
#include "core/registration/pose/pose_scorer.h"
#include "core/registration/pose/quantised_cells.h"
#include "core/registration/pose/shift_search.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

class PoseScores : public BackEndTest {
 protected:
  static constexpr int kPoints = 2 * PoseScorer::kPointsInGroup, kPoses = 19;

  PoseScores() {
    for (FeaturePoint& point : points) {
      point.place = Float3{uniform(), uniform(), uniform()} * 7;
      for (float& value : point.feature.values) value = 1.6F * uniform();
    }
    for (const Mat3<double>& turn : even_rotations(kPoses)) maps.push_back(turn * (maps.size() % 2 ? -1.1 : 1));
  }

  Floats list_of_points() {
    return tabulate(executor(), {kPoints, 1, 1}, FeaturePoint::kChannels, [&](Int3 at, int channel) {
      const FeaturePoint& point = points[at.x];
      return channel < kOrientationChannels ? point.feature[channel] : point.place[channel - kOrientationChannels];
    });
  }
  std::vector<ScoredPose> climbed(const PoseScorer& scorer, const std::vector<ScoredPose>& poses,
                                  const std::vector<double>& steps) {
    const auto copy = Image<ScoredPose>::uploaded(executor(), poses);
    scorer.climb({copy.data(), poses.size()}, steps, true);
    return copy.download();
  }

  Floats random_features(Int3 size) {
    return tabulate(executor(), size, kKnownChannel + 1, [&](Int3, int channel) {
      return channel < kKnownChannel ? 1.6F * uniform() : float(uniform() > -0.4F);
    });
  }
  float uniform() { return std::uniform_real_distribution<float>(-0.5F, 0.5F)(random_); }

  std::vector<FeaturePoint> points{kPoints};
  std::vector<Mat3<double>> maps;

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
  const Floats list = list_of_points();
  // Shifts past every face, in the middle of a larger volume, and across a single slice.
  for (const auto& [size, visited] : {std::pair<Int3, Box>{{9, 7, 6}, {{-2, -1, -2}, {13, 10, 9}}},
                                      {{40, 30, 25}, {{15, 12, 11}, {3, 7, 2}}},
                                      {{1, 12, 5}, {{-1, 0, 0}, {3, 12, 5}}}}) {
    const Floats image = random_features(size);
    const HostImage features(image);
    const std::vector<ScoredShift> found = ShiftSearch(image, visited, Int3::all(7)).run({&list, 1}, maps, {});
    ASSERT_EQ(found.size(), kPoses);
    for (int pose = 0; pose < kPoses; ++pose) {
      const Placement placement = Placement::of({maps[pose]}, {}, {});
      float best = -1e9F;
      for (const Int3 at : voxels_of(visited.size))
        best = std::max(best, shift_score(features, points, placement, visited.first + at));
      EXPECT_EQ(found[pose].score, best);
      EXPECT_EQ(shift_score(features, points, placement, found[pose].cell), best);
    }
  }
}

TEST_P(PoseScores, PointsScoreTheInterpolatedFeatures) {
  const Grid cells{{17, 16, 18}};
  const Floats image = random_features(cells.size);
  const HostImage features(image);
  const Extent body{{1, 2, -1}, Double3::all(2)};
  std::vector<ScoredPose> poses(kPoses);
  for (int pose = 0; pose < kPoses; ++pose)
    poses[pose].map = {maps[pose], Double3{8, 7.5, 8.3} - maps[pose] * body.middle};
  for (const ScoredPose& pose : climbed({list_of_points(), body, image, cells}, poses, {})) {
    double products = 0, known = 0, squares = 0;
    for (const FeaturePoint& point : points) {
      const auto other = [&](int channel) {
        return interpolate_linear(pose.map(body.middle + point.place.as<double>()), cells.size,
                                  features.view().plane(channel));
      };
      for (int channel = 0; channel < kOrientationChannels; ++channel)
        products += Placement::of(pose.map, {}, {}).turn(point.feature)[channel] * other(channel);
      known += point.feature.squared_length() * other(kKnownChannel);
      squares += point.feature.squared_length();
    }
    EXPECT_NEAR(pose.score, products / std::sqrt((known + squares / 16) * squares), 1e-5);
  }
}

TEST_P(PoseScores, AFeatureTurnsWithItsGradient) {
  const Float3 gradient{0.3F, -0.5F, 0.8F};
  for (const Mat3<double>& map : maps) {
    const Float3 turned = (map * (1 / length(map.x))).as<float>() * gradient;
    const Orientation found = Placement::of({map}, {}, {}).turn(Orientation::of(gradient, gradient));
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      EXPECT_NEAR(found[channel], Orientation::of(turned, turned)[channel], 1e-5);
  }
}

/// The features of a volume of grains.
class PoseFeatures : public PoseScores {
 protected:
  void SetUp() override {
    PoseScores::SetUp();
    if (IsSkipped()) return;
    const ArraySource source(volume_);
    const Scan scan(source, nullptr, tuning_);
    tiler_.emplace(executor(), 1 << 30, 0, 0);
    image.emplace(Pyramid(*tiler_, scan, {}, tuning_), 2, tuning_);
  }

 private:
  Tuning tuning_;
  Volume volume_ = WarpedPair(48).make().fixed;
  std::optional<Tiler> tiler_;

 protected:
  std::optional<FeatureImage> image;
};

TEST_P(PoseFeatures, PointsAreDrawnInProportionToTheWeights) {
  constexpr int kDrawn = 5000;
  constexpr double kRadius = 17.1;
  const Grid& cells = image->grid();
  const Double3 middle{20, 25, 23};
  const HostImage features(image->values()), drawn(image->draw_points(kDrawn, middle, kRadius, 0.2F));
  std::vector<double> missing(cells.voxels());
  double total = 0;
  for (const Int3 at : voxels_of(cells.size)) {
    if (length(cells.physical_from_index(at.as<double>()) - middle) > kRadius) continue;
    total += missing[offset_of(at, cells.size)] = std::sqrt(Orientation::load(features.view(), at).squared_length()) *
                                                  features(at, kSolidChannel) * (0.2 + features(at, kTextureChannel));
  }
  for (int index = 0; index < kDrawn; ++index) {
    const FeaturePoint point = FeaturePoint::load(drawn.view(), index);
    const Double3 place = cells.index_from_physical()(middle + point.place.as<double>());
    missing[offset_of((place + 0.500001).as<int>(), cells.size)] -= total / kDrawn;
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      ASSERT_NEAR(point.feature[channel], interpolate_linear(place, cells.size, features.view().plane(channel)), 1e-4);
  }
  // No run of cells gets a whole point more or less than its share.
  double run = 0;
  for (const double weight : missing) ASSERT_LT(std::abs(run += weight), 0.51 * total / kDrawn);
}

TEST_P(PoseFeatures, PosesClimbBackToAVolumesOwnPlace) {
  const Extent body = image->extent();
  EXPECT_LT(length(body.middle - 23.5), 1);
  EXPECT_NEAR(body.radius(), 24, 1);
  const PoseScorer scorer(image->draw_points(1024, body.middle, 50, 1), body, image->values(), image->grid());
  const Affine turned = rotation_about(body.middle, {1, 2, -1}, 0.06), shifted{{}, {1.2, -0.8, 0.6}},
               grown{Mat3<double>{} * 1.05, body.middle * -0.05};
  const std::vector<ScoredPose> poses =
      climbed(scorer, {{}, {turned}, {shifted}, {shifted * turned}, {grown}}, {0.6, 0.6, 0.3, 0.3});
  for (const ScoredPose& pose : poses) {
    EXPECT_LT(distance_between(pose.map, {}, body), 0.15);
    EXPECT_GT(pose.score, 0.99 * poses[0].score);
  }
  // What was rigid stays so.
  EXPECT_NEAR(poses[3].map.linear.determinant(), 1, 1e-12);
  EXPECT_NEAR(squared_scale(poses[3].map.linear), 1, 1e-12);
}

TEST(RigidMaps, AFitFindsWhatAThirdOfTheMatchesShare) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-20, 20);
  const auto anywhere = [&] { return Double3{uniform(random), uniform(random), uniform(random)}; };
  const Affine truth = rotation_about({3, 1, -8}, {1, -1, 2}, 0.4);
  for (const int one_in : {1, 3}) {
    std::vector<PointMatch> matches(300);
    for (int index = 0; index < std::ssize(matches); ++index) {
      const Double3 from = anywhere();
      matches[index] = {from, index % one_in == 0 ? truth(from) + anywhere() / 40 : anywhere()};
    }
    EXPECT_LT(distance_between(fit_rigid(matches, 1.5, true).map, truth, {{}, Double3::all(12)}), 0.2);
  }
}

TEST(RigidMaps, EveryRotationIsNearAnEvenOne) {
  const std::vector<Mat3<double>> even = even_rotations(1000);
  for (const Mat3<double>& turn : axis_rotations()) {
    double nearest = 4;
    for (const Mat3<double>& other : even) nearest = std::min(nearest, squared_scale(turn - other));
    // An angle of 0.35, where balls around a thousand would just fill the space at 0.27.
    EXPECT_LT(nearest, 4 * (1 - std::cos(0.35)) / 3);
  }
  EXPECT_NEAR(even.back().determinant(), 1, 1e-9);
}

VOLMATCH_ON_ALL_BACK_ENDS(PoseFeatures);
VOLMATCH_ON_ALL_BACK_ENDS(PoseScores);

}  // namespace
}  // namespace volmatch::testing
