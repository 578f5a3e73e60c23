#include "core/registration/pose/pose.h"

#include <algorithm>
#include <numbers>

#include "core/registration/pose/sparse_matcher.h"
#include "core/registration/pose/wide_search.h"

namespace volmatch {
namespace {

using Poses = std::vector<ScoredPose>;

int coarse_level(const Pyramid& pyramid) { return greater(1, pyramid.first_level_within(16384)); }

FeatureImage coarse_features(const Pyramid& pyramid, const Tuning& tuning) {
  return {pyramid, std::ldexp(pyramid.spacing(), coarse_level(pyramid)), tuning};
}

Mat3<double> without_scale(const Mat3<double>& linear) {
  const double volume = std::abs(linear.determinant());
  // Most of the thousands of poses that are ranked have no scale, and a GPU waits for their ranking.
  return std::abs(volume - 1) < 1e-9 ? linear : linear * (1 / std::cbrt(volume));
}

/// `versine` is 1 - cos(angle). The share is a half at 25 degrees, which subjects in a scanner differ by at most.
double share_of_versine(double versine) { return versine / (versine + 0.1); }

/// Fixed, then moving. Both are under way before either is waited for.
std::pair<Extent, Extent> extents_of(const ImagePair& pair) {
  const FeatureImage fixed = coarse_features(pair.fixed, pair.tuning),
                     moving = coarse_features(pair.moving, pair.tuning);
  return {fixed.extent(), moving.extent()};
}

/// Adds the best `wanted` of those that mirror, or that do not, none of which is within `apart` of a better one of its
/// kind.
void add_best_distinct(const Poses& poses, bool mirrors, int wanted, double apart, const Extent& body, Poses& kept) {
  // A heap, since only a few of thousands are taken. The first of equals is on top.
  std::vector<std::pair<double, int>> order;
  order.reserve(poses.size());
  for (int index = 0; index < std::ssize(poses); ++index) {
    if (poses[index].mirrors() == mirrors) order.emplace_back(poses[index].score, -index);
  }
  std::ranges::make_heap(order);
  for (const std::size_t first = kept.size(); !order.empty() && kept.size() < first + wanted; order.pop_back()) {
    std::ranges::pop_heap(order);
    const ScoredPose& pose = poses[-order.back().second];
    const auto is_near = [&](const ScoredPose& other) {
      return distance_between(pose.map, other.map, body) < apart && pose.scales() == other.scales();
    };
    if (std::ranges::none_of(std::span(kept).subspan(first), is_near)) kept.push_back(pose);
  }
}

/// The best `wanted` and half as many mirror images, best first.
Poses best_distinct(const Poses& poses, int wanted, double apart, const Extent& body) {
  Poses kept;
  add_best_distinct(poses, false, wanted, apart, body, kept);
  add_best_distinct(poses, true, wanted / 2, apart, body, kept);
  std::ranges::stable_sort(kept, std::greater{}, &ScoredPose::score);
  return kept;
}

/// Moves a pose to where most of its block matches point.
Affine follow_blocks(const ImagePair& pair, Affine pose, const Extent& fixed, int radius, bool turns) {
  const SparseMatcher matcher(pair, radius);
  const double tolerance = pair.tuning.match_tolerance * matcher.cell_size();
  for (int round = 0; round < 2; ++round) {
    const Affine move = fit_rigid(matcher.match(pose), tolerance, turns).map;
    pose = pose * move;
    // After a short move the blocks would find the same partners.
    if (distance_between(move, {}, fixed) < tolerance) break;
  }
  return pose;
}

/// Looks for the smaller volume in the larger one.
class PoseSearch {
 public:
  PoseSearch(const ImagePair& pair, const MotionModel& motion, const RegistrationSettings& settings,
             const Extent& fixed, const Extent& moving)
      : pair_(pair),
        motion_(motion),
        settings_(settings),
        tuning_(pair.tuning),
        is_swapped_(moving.radius() < fixed.radius()),
        wide_{is_swapped_ ? pair.moving : pair.fixed,
              is_swapped_ ? pair.fixed : pair.moving,
              is_swapped_ ? moving : fixed,
              is_swapped_ ? fixed : moving,
              tuning_,
              motion.turns(),
              motion.scales()},
        fine_(scorer(tuning_.fine_radius_cells, tuning_.fine_points, nullptr)),
        middle_(scorer(tuning_.middle_radius_cells, tuning_.middle_points, &fine_.executor())),
        start_{oriented(motion.start())},
        start_turn_(without_scale(start_.map.linear.inverse()).transposed()) {}

  FoundPose run() {
    const Poses nearby = with_clamped(around_start());
    if (std::ranges::any_of(nearby, [&](const ScoredPose& pose) {
          return !pose.mirrors() && (pose.score >= tuning_.clearly_right || settings_.is_start_proven);
        }))
      return choose(nearby, {});
    // Outlines place a body whose inside has changed. Only what lies inside places a cylinder.
    std::vector<Poses> coarse = wide_.run({1.0F, tuning_.flat_weight});
    for (Poses& found : coarse) penalise_turns(found);
    const FoundPose first = choose(nearby, with_clamped(climb_best(coarse, tuning_.first_finalists)));
    if (settings_.initial || is_clear(first)) return first;
    // Coarse cells rank a thin part's poses poorly, so more of them climb before a pair is given up.
    const FoundPose second = choose(nearby, with_clamped(climb_best(coarse, tuning_.more_finalists)));
    return second.merit > first.merit ? second : first;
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
    result.score = chosen.score, result.merit = merit(chosen);
    result.turn_degrees = std::acos(cosine_from_start(chosen)) * 180 / std::numbers::pi;
    return result;
  }

  bool is_clear(const FoundPose& pose) const {
    return pose.score >= lesser<double>(tuning_.clearly_right, tuning_.clear_margin * pose.runner_up);
  }

  const Extent& body() const { return wide_.part_extent; }
  Affine oriented(const Affine& map) const { return is_swapped_ ? map.inverse() : map; }
  /// In radii of the part.
  double distance(const ScoredPose& a, const ScoredPose& b) const {
    return distance_between(a.map, b.map, body()) / body().radius();
  }

  /// It works on `executor` if that is given, and else where its features were made.
  PoseScorer scorer(double radius_cells, int points, Executor* executor) const {
    const double shortest =
        wide_.whole.spacing() * std::cbrt(double(count(wide_.whole.size(0))) / tuning_.most_feature_cells);
    const double cell = greater(wide_.body_radius() / radius_cells, shortest);
    const Floats drawn =
        FeatureImage(wide_.part, cell, tuning_)
            .draw_points(divide_up(points, PoseScorer::kPointsInGroup) * PoseScorer::kPointsInGroup, body().middle,
                         tuning_.climbing_point_reach * body().radius() + cell, tuning_.flat_weight);
    const FeatureImage other(wide_.whole, cell, tuning_);
    return {drawn, body(), Tiler::move_to(executor != nullptr ? *executor : other.values().executor(), other.values()),
            other.grid()};
  }

  /// The poses after `climb` has worked on a copy of them in the scorers' memory.
  template <class Climb>
  Poses after(const Poses& poses, const Climb& climb) const {
    const auto copy = Image<ScoredPose>::uploaded(fine_.executor(), poses);
    climb(std::span(copy.data(), poses.size()));
    return copy.download();
  }
  /// In so many rounds with long steps, and then so many with short ones.
  void climb(const PoseScorer& scorer, std::span<ScoredPose> poses, int long_rounds, int short_rounds) const {
    std::vector<double> steps(long_rounds, tuning_.climbing_step);
    steps.resize(steps.size() + short_rounds, tuning_.climbing_step / 2);
    scorer.climb(poses, steps, wide_.turns);
  }

  /// Adds, for each pose that goes too far, the one that goes as far toward it as is allowed.
  Poses with_clamped(Poses poses) const {
    Poses clamped;
    for (const ScoredPose& pose : poses) {
      if (!pose.mirrors() && !motion_.allows(oriented(pose.map)))
        clamped.push_back({oriented(motion_.clamp(oriented(pose.map)))});
    }
    if (clamped.empty()) return poses;
    clamped = after(clamped, [&](std::span<ScoredPose> all) { climb(fine_, all, 0, 0); });
    poses.insert(poses.end(), clamped.begin(), clamped.end());
    return poses;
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
    const Extent& fixed = is_swapped_ ? wide_.whole_extent : wide_.part_extent;
    const int radius = settings_.is_near_start ? tuning_.frame_pose_radius : tuning_.pose_radius;
    Poses poses{start_, {oriented(follow_blocks(pair_, oriented(start_.map), fixed, radius, wide_.turns))}};
    // A nearly symmetric subject fits its own mirror image well enough to pass for right.
    add_reflections(poses[1], poses);
    poses.push_back(start_);
    const int rounds = tuning_.climbing_rounds;
    poses = after(poses, [&](std::span<ScoredPose> all) {
      climb(fine_, all.first(1), 0, 0);
      climb(middle_, all.subspan(1, all.size() - 2), rounds, rounds);
      climb(fine_, all.subspan(1), rounds, rounds);
    });
    start_ = poses[0];
    return poses;
  }

  /// Lowers each pose's score by its rotation from the start. Hill climbing computes the score anew.
  void penalise_turns(Poses& poses) const {
    for (ScoredPose& pose : poses) pose.score /= 1 + turn_handicap(pose);
  }

  Poses climb_best(const std::vector<Poses>& coarse, int finalists) const {
    Poses poses;
    const double cell = wide_.cell();
    for (const Poses& found : coarse)
      std::ranges::copy(best_distinct(found, finalists, cell, body()), std::back_inserter(poses));
    const int rounds = tuning_.climbing_rounds;
    poses = after(poses, [&](std::span<ScoredPose> all) { climb(middle_, all, rounds, 0); });
    // Unless one is clearly right, the verdict rests on how high the others get, so all must reach their tops.
    const bool is_clear = std::ranges::max(poses, {}, &ScoredPose::score).score >= tuning_.clearly_right;
    if (!is_clear) poses = after(poses, [&](std::span<ScoredPose> all) { climb(middle_, all, 0, rounds); });
    penalise_turns(poses);
    poses = best_distinct(poses, tuning_.last_finalists, 2 * middle_.cell(), body());
    // Of a symmetric subject's two poses, the search may have met only one.
    add_reflections(poses[0], poses);
    return after(poses, [&](std::span<ScoredPose> all) {
      climb(middle_, all, rounds, rounds);
      climb(fine_, all, is_clear ? 1 : rounds, is_clear ? 1 : rounds);
    });
  }

  /// For a pose that does not mirror.
  double cosine_from_start(const ScoredPose& pose) const {
    const Mat3<double> turn = without_scale(pose.map.linear);
    const double trace = dot(start_turn_.x, turn.x) + dot(start_turn_.y, turn.y) + dot(start_turn_.z, turn.z);
    return clamped((trace - 1) / 2, -1.0, 1.0);
  }
  double turn_handicap(const ScoredPose& pose) const {
    return pose.mirrors() ? 0 : tuning_.turned_better * share_of_versine(1 - cosine_from_start(pose));
  }

  /// The score, less what a pose must gain to be worth leaving the start for.
  double merit(const ScoredPose& pose) const {
    const double away = distance(pose, start_);
    if (away == 0) return greater(pose.score, 0.0);
    if (pose.mirrors() || !motion_.allows(oriented(pose.map))) return -1;
    const double handicap = 1 + tuning_.clearly_better +
                            tuning_.far_better * away / (away + tuning_.other_pose_distance) + turn_handicap(pose) +
                            (pose.scales() && !start_.scales() ? tuning_.scaled_better : 0);
    return pose.score / handicap;
  }

  const ImagePair& pair_;
  const MotionModel& motion_;
  const RegistrationSettings& settings_;
  const Tuning& tuning_;
  bool is_swapped_;
  WideSearch wide_;
  PoseScorer fine_, middle_;
  ScoredPose start_;
  Mat3<double> start_turn_;
};

}  // namespace

FoundPose find_pose(const ImagePair& pair, const MotionModel& motion, const RegistrationSettings& settings) {
  for (const Pyramid* pyramid : {&pair.fixed, &pair.moving}) pyramid->begin_contrasts(coarse_level(*pyramid) - 1);
  const auto [fixed, moving] = extents_of(pair);
  return PoseSearch(pair, motion, settings, fixed, moving).run();
}

double turn_share(double degrees) { return share_of_versine(1 - std::cos(degrees * std::numbers::pi / 180)); }

}  // namespace volmatch
