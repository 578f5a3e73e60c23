#include "core/registration/pose/pose.h"

#include <algorithm>

#include "core/registration/pose/sparse_matcher.h"
#include "core/registration/pose/wide_search.h"

namespace volmatch {
namespace {

using Poses = std::vector<ScoredPose>;

Extent extent_of(const Pyramid& pyramid, const Tuning& tuning) {
  const int level = greater(1, pyramid.first_level_within(16384));
  return FeatureImage(pyramid, std::ldexp(pyramid.spacing(), level), 0, tuning).extent();
}

/// The best `wanted`, and half as many mirror images, none of which is within `apart` of a better one of its kind.
Poses best_distinct(const Poses& poses, int wanted, double apart, const Extent& body) {
  // A heap, since only a few of thousands are taken. The first of equals is on top.
  std::vector<std::pair<double, std::ptrdiff_t>> order;
  for (const ScoredPose& pose : poses) order.emplace_back(pose.score, -std::ssize(order));
  std::ranges::make_heap(order);
  Poses kept;
  int room[2] = {wanted, wanted / 2};
  for (; !order.empty() && room[0] + room[1] > 0; order.pop_back()) {
    std::ranges::pop_heap(order);
    const ScoredPose& pose = poses[-order.back().second];
    const auto is_near = [&](const ScoredPose& other) {
      return distance_between(pose.map, other.map, body) < apart && pose.scales() == other.scales() &&
             pose.mirrors() == other.mirrors();
    };
    if (room[int(pose.mirrors())] == 0 || std::ranges::any_of(kept, is_near)) continue;
    --room[int(pose.mirrors())];
    kept.push_back(pose);
  }
  return kept;
}

/// Moves a pose to where most of its block matches point.
Affine follow_blocks(const ImagePair& pair, Affine pose, bool turns) {
  const SparseMatcher matcher(pair);
  for (int round = 0; round < 2; ++round)
    pose = pose * fit_rigid(matcher.match(pose), pair.tuning.match_tolerance * matcher.cell_size(), turns).map;
  return pose;
}

/// Looks for the smaller volume in the larger one.
class PoseSearch {
 public:
  PoseSearch(const ImagePair& pair, const RegistrationSettings& settings, const Extent& fixed, const Extent& moving)
      : pair_(pair),
        settings_(settings),
        tuning_(pair.tuning),
        is_swapped_(moving.radius() < fixed.radius()),
        wide_{is_swapped_ ? pair.moving : pair.fixed,
              is_swapped_ ? pair.fixed : pair.moving,
              is_swapped_ ? moving : fixed,
              is_swapped_ ? fixed : moving,
              tuning_,
              settings.model != Model::kTranslation,
              settings.model >= Model::kAffine},
        middle_(scorer(tuning_.middle_radius_cells, tuning_.middle_points)),
        fine_(scorer(tuning_.fine_radius_cells, tuning_.fine_points)),
        start_{oriented(settings.start())} {}

  FoundPose run() {
    const Poses nearby = around_start();
    if (std::ranges::any_of(
            nearby, [&](const ScoredPose& pose) { return !pose.mirrors() && pose.score >= tuning_.clearly_right; }))
      return choose(nearby, {});
    // Outlines place a body whose inside has changed. Only what lies inside places a cylinder.
    const std::vector<Poses> coarse = wide_.run({1.0F, tuning_.flat_weight});
    const FoundPose first = choose(nearby, climb_best(coarse, tuning_.first_finalists));
    if (settings_.initial ||
        first.score >= lesser<double>(tuning_.clearly_right, tuning_.clear_margin * first.runner_up))
      return first;
    // Coarse cells rank a thin part's poses poorly, so more of them climb before a pair is given up.
    const FoundPose second = choose(nearby, climb_best(coarse, tuning_.more_finalists));
    return second.score > tuning_.least_margin * first.score ? second : first;
  }

 private:
  FoundPose choose(const Poses& nearby, const Poses& anywhere) const {
    FoundPose result{.searched_widely = !anywhere.empty(), .start_score = start_.score};
    Poses poses = nearby;
    poses.insert(poses.end(), anywhere.begin(), anywhere.end());
    // With a start from the user, the wide search only tells what chance reaches.
    const ScoredPose chosen =
        std::ranges::max(settings_.initial ? nearby : poses, {}, [&](const ScoredPose& pose) { return merit(pose); });
    const ScoredPose mirror =
        std::ranges::max(poses, {}, [](const ScoredPose& pose) { return pose.mirrors() ? pose.score : 0; });
    if (mirror.mirrors()) result.mirrored = mirror.score;
    // The best mirror image of a symmetric subject is no chance.
    for (const ScoredPose& pose : poses) {
      if (distance(pose, pose.mirrors() ? mirror : chosen) > tuning_.other_pose_distance)
        result.runner_up = greater(result.runner_up, pose.score);
    }
    result.linear = oriented(chosen.map);
    result.score = chosen.score;
    result.is_near_start = distance(chosen, start_) <= tuning_.other_pose_distance;
    return result;
  }

  const Extent& body() const { return wide_.part_extent; }
  Affine oriented(const Affine& map) const { return is_swapped_ ? map.inverse() : map; }
  /// In radii of the part.
  double distance(const ScoredPose& a, const ScoredPose& b) const {
    return distance_between(a.map, b.map, body()) / body().radius();
  }

  PoseScorer scorer(double radius_cells, int points) const {
    const double shortest =
        wide_.whole.spacing() * std::cbrt(double(count(wide_.whole.size(0))) / tuning_.most_feature_cells);
    return {wide_.part, wide_.whole, body(), greater(body().radius() / radius_cells, shortest), points, tuning_};
  }

  /// The same pose with the part mirrored along each of its axes.
  void add_reflections(ScoredPose pose, Poses& poses) const {
    const Grid grid = wide_.part.grid(0);
    for (int axis = 0; axis < 3 && wide_.turns; ++axis) {
      const Double3 normal = grid.physical_from_index.linear[axis] / grid.spacing()[axis];
      const Mat3<double> flip =
          Mat3<double>{} - Mat3<double>{normal * normal.x, normal * normal.y, normal * normal.z} * 2.0;
      poses.push_back({pose.map * Affine{flip, body().middle - flip * body().middle}});
    }
  }

  /// The start itself comes first.
  Poses around_start() {
    Poses untouched{start_};
    fine_.score(untouched);
    start_ = untouched[0];
    Poses poses{{oriented(follow_blocks(pair_, oriented(start_.map), wide_.turns))}};
    // A nearly symmetric subject fits its own mirror image well enough to pass for right.
    add_reflections(poses[0], poses);
    middle_.climb(poses, tuning_.climbing_rounds, wide_.turns);
    poses.push_back(start_);
    fine_.climb(poses, tuning_.climbing_rounds, wide_.turns);
    poses.insert(poses.begin(), start_);
    return poses;
  }

  Poses climb_best(const std::vector<Poses>& coarse, int finalists) const {
    Poses poses;
    for (const Poses& found : coarse)
      std::ranges::copy(best_distinct(found, finalists, wide_.cell(), body()), std::back_inserter(poses));
    middle_.climb(poses, tuning_.climbing_rounds, wide_.turns);
    poses = best_distinct(poses, tuning_.last_finalists, 2 * middle_.cell(), body());
    // Of a symmetric subject's two poses, the search may have met only one.
    add_reflections(poses[0], poses);
    middle_.climb(poses, tuning_.climbing_rounds, wide_.turns);
    fine_.climb(poses, tuning_.climbing_rounds, wide_.turns);
    return poses;
  }

  /// The score, less what a pose must gain to be worth leaving the start for.
  double merit(const ScoredPose& pose) const {
    const double away = distance(pose, start_);
    if (away == 0) return greater(pose.score, 0.0);
    if (pose.mirrors() || !is_within_max_shift(oriented(pose.map), pair_.fixed.grid(0), settings_)) return -1;
    return pose.score / (1 + tuning_.clearly_better + tuning_.far_better * away / (away + tuning_.other_pose_distance) +
                         (pose.scales() && !start_.scales() ? tuning_.scaled_better : 0));
  }

  const ImagePair& pair_;
  const RegistrationSettings& settings_;
  const Tuning& tuning_;
  bool is_swapped_;
  WideSearch wide_;
  PoseScorer middle_, fine_;
  ScoredPose start_;
};

}  // namespace

FoundPose find_pose(const ImagePair& pair, const RegistrationSettings& settings) {
  return PoseSearch(pair, settings, extent_of(pair.fixed, pair.tuning), extent_of(pair.moving, pair.tuning)).run();
}

bool is_within_max_shift(const Affine& pose, const Grid& fixed, const RegistrationSettings& settings) {
  for (int corner = 0; corner < 8 && settings.max_shift; ++corner) {
    const Double3 point = fixed.physical_from_index(corner_index(fixed.size, corner));
    if (length(pose(point) - settings.start()(point)) > *settings.max_shift) return false;
  }
  return true;
}

}  // namespace volmatch
