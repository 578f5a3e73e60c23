#include "core/registration/pose/pose_scorer.h"

#include <array>

#include "core/compute/filters.h"
#include "core/registration/pose/rigid_maps.h"
#include "core/registration/pose/scoring_stages.h"

namespace volmatch {
namespace {

/// Three shifts, three turns and the scale, each in lengths that a body's points move.
using Move = std::array<double, 7>;

ScoredPose better(const ScoredPose& a, const ScoredPose& b) { return b.score > a.score ? b : a; }

Affine as_map(const Move& move, const Extent& body) {
  const Double3 turn = Double3{move[3], move[4], move[5]} / body.radius();
  const Mat3<double> scaling = Mat3<double>{} * std::exp(move[6] / body.radius());
  return Affine{scaling, body.middle - scaling * body.middle + Double3{move[0], move[1], move[2]}} *
         rotation_about(body.middle, turn, length(turn));
}

}  // namespace

Floats placements_of(Executor& executor, std::span<const ScoredPose> poses, const Affine& cell_from_physical,
                     Double3 middle) {
  std::vector<PlacePoses::Pose> list;
  list.reserve(poses.size());
  for (const ScoredPose& pose : poses) list.push_back({pose.map, 1 / pose.scale()});
  // Fewer would not be vectorised.
  const Int3 size{greater(int(poses.size()), kStageLanes), 1, 1};
  return make_image<PlacePoses>(executor, size, Placement::kChannels, Image<PlacePoses::Pose>::uploaded(executor, list),
                                cell_from_physical, middle);
}

double distance_between(const Affine& a, const Affine& b, const Extent& body) {
  const Mat3<double> apart = a.linear - b.linear;
  const double turned = (dot(apart.x, apart.x) + dot(apart.y, apart.y) + dot(apart.z, apart.z)) / 3;
  return std::sqrt(squared(length(a(body.middle) - b(body.middle))) + turned * squared(body.radius()));
}

PoseScorer::PoseScorer(const Pyramid& part, const Pyramid& whole, const Extent& extent, double cell, int points,
                       const Tuning& tuning)
    : extent_(extent), step_(tuning.climbing_step) {
  const std::vector<FeaturePoint> drawn =
      FeatureImage(part, cell, tuning.flat_weight, tuning)
          .draw_points(divide_up(points, ScorePoints::kGroup) * ScorePoints::kGroup, extent.middle,
                       tuning.climbing_point_reach * extent.radius() + cell);
  for (const FeaturePoint& point : drawn) squares_ += point.feature.squared_length();
  const FeatureImage other(whole, cell, 0, tuning);
  Executor& executor = other.values().executor();
  cells_ = other.grid();
  cell_ = least(cells_.spacing());
  features_ = make_image<PackFeatures, PackedFeature>(executor, cells_.size + 2, 1, other.values());
  points_ = Image<FeaturePoint>::uploaded(executor, drawn);
}

PoseScorer::~PoseScorer() = default;

void PoseScorer::score(std::vector<ScoredPose>& poses) const {
  if (poses.empty()) return;
  Executor& executor = points_.executor();
  const Floats table = placements_of(executor, poses, cells_.index_from_physical(), extent_.middle);
  const Floats groups(executor, {table.size().x, points_.size().x / ScorePoints::kGroup, 1}, 2);
  executor.run(groups.size(), ScorePoints{features_, points_.data(), table, groups}, 16 * ScorePoints::kGroup);
  const Image<double> finished(executor, {int(poses.size()), 1, 1});
  executor.run(finished.size(), FinishScores{groups, squares_, finished}, groups.size().y);
  const std::vector<double> scores = finished.download();
  for (std::size_t index = 0; index < poses.size(); ++index) poses[index].score = scores[index];
}

/// Each round fits a parabola along each parameter, and takes the best of the joint move and all trials.
void PoseScorer::climb(std::vector<ScoredPose>& poses, int rounds, bool turns) const {
  const auto parameters = [&](const ScoredPose& pose) { return !turns ? 3 : pose.scales() ? 7 : 6; };
  score(poses);
  for (int round = 0; round < rounds; ++round) {
    const double step = cell_ * (2 * round < rounds ? step_ : step_ / 2);
    std::vector<ScoredPose> trials, joint;
    trials.reserve(poses.size() * 2 * std::tuple_size_v<Move>);
    std::array<Affine, 2 * std::tuple_size_v<Move>> steps;
    for (std::size_t index = 0; index < steps.size(); ++index) {
      Move move{};
      move[index / 2] = index % 2 == 0 ? -step : step;
      steps[index] = as_map(move, extent_);
    }
    for (const ScoredPose& pose : poses) {
      for (const Affine& trial : std::span(steps).first(std::size_t{2} * parameters(pose)))
        trials.push_back({pose.map * trial});
    }
    score(trials);
    auto trial = trials.begin();
    for (ScoredPose& pose : poses) {
      Move move{};
      ScoredPose best = pose;
      for (int parameter = 0, end = parameters(pose); parameter < end; ++parameter, trial += 2) {
        const double slope = (trial[1].score - trial[0].score) / 2,
                     bend = 2 * pose.score - trial[0].score - trial[1].score;
        move[parameter] = step * slope / greater(bend, std::abs(slope) + 1e-3 * std::abs(pose.score) + 1e-12);
        best = better(best, better(trial[0], trial[1]));
      }
      joint.push_back({pose.map * as_map(move, extent_)});
      pose = best;
    }
    score(joint);
    for (std::size_t index = 0; index < poses.size(); ++index) poses[index] = better(poses[index], joint[index]);
  }
}

}  // namespace volmatch
