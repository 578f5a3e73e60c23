// How well feature points agree with another volume's features under each of many poses, and how poses climb.
#pragma once

#include "core/compute/stage.h"
#include "core/compute/team.h"
#include "core/geometry/interpolate.h"
#include "core/registration/pose/orientation.h"

namespace volmatch {

/// A feature with its `kKnownChannel`, side by side.
struct alignas(32) PackedFeature {
  float values[8];
};

struct PackFeatures {
  FloatsIn features;
  View<PackedFeature> out;

  VM_INLINE void operator()(Int3 at) const {
    // A border of one voxel that is not known.
    const bool inside = features.contains(at - 1);
    VM_UNROLL
    for (int channel = 0; channel < 8; ++channel)
      out(at).values[channel] = inside && channel <= kKnownChannel ? features(at - 1, channel) : 0;
  }
};

struct alignas(16) Trial {
  Placement placement;
  int is_wanted;
  int padding[2] = {};  ///< Wide loads read it.
};

/// Over a group of points, in fixed point, so that they add up alike in any order.
struct alignas(16) PointSums {
  static constexpr float kOne = 1 << 20;
  int products;  ///< Of the points' features with the other volume's.
  int known;     ///< The squares of the points' features, where the other volume is known,
  int squares;   ///< and everywhere.
  int padding = 0;
};

/// Over (trial, group of points).
struct ScorePoints {
  static constexpr bool kByTeam = true;
  static constexpr int kGroup = 64;
  /// A member takes so many points at once.
  static constexpr int kLanes = Team::kSize == 1 ? kStageLanes : 1;
  View<const PackedFeature> features;
  FloatsIn points;
  const Trial* trials;
  View<PointSums> out;

  VM_INLINE void operator()(Int3 at) const {
    const Trial trial = load_input(trials[at.x]);
    int products[kLanes] = {}, known[kLanes] = {}, squares[kLanes] = {};
    for (int run = 0; run < kGroup && trial.is_wanted != 0; run += Team::kSize * kLanes) {
      const int first = at.y * kGroup + run + Team::member();
      // The first and the last loop vectorise across points, and the one between them across channels.
      int cells[kLanes];
      float weights[8][kLanes], others[kLanes][8];
      VM_KEEP_LOOP
      for (int lane = 0; lane < kLanes; ++lane) {
        const Float3 point = FeaturePoint::load(points, first + lane).place;
        const Float3 place = nearest_inside(trial.placement.cell_from_point(point) + 1.0F, features.size);
        const Int3 cell = lesser(place.as<int>(), features.size - 2);
        const Float3 share = place - cell.as<float>();
        cells[lane] = offset(cell);
        VM_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
          const Int3 side = cell_member({}, corner);
          weights[corner][lane] = (side.x > 0 ? share.x : 1 - share.x) * (side.y > 0 ? share.y : 1 - share.y) *
                                  (side.z > 0 ? share.z : 1 - share.z);
        }
      }
      VM_KEEP_LOOP
      for (int lane = 0; lane < kLanes; ++lane) {
        const PackedFeature* cell = features.data + cells[lane];
        VM_KEEP_LOOP
        for (int channel = 0; channel < 8; ++channel) {
          float sum = 0;
          VM_UNROLL
          for (int corner = 0; corner < 8; ++corner) {
            const PackedFeature& other = cell[offset(cell_member({}, corner))];
            // A CPU would store the copy that a GPU loads in two instructions.
            sum += weights[corner][lane] * (kLanes == 1 ? load_input(other).values[channel] : other.values[channel]);
          }
          others[lane][channel] = sum;
        }
      }
      VM_KEEP_LOOP
      for (int lane = 0; lane < kLanes; ++lane) {
        const Orientation feature = FeaturePoint::load(points, first + lane).feature;
        const Orientation turned = trial.placement.turn(feature);
        float product = 0;
        VM_UNROLL
        for (int channel = 0; channel < kOrientationChannels; ++channel)
          product += turned[channel] * others[lane][channel];
        const float square = feature.squared_length() * PointSums::kOne;
        products[lane] += int(product * PointSums::kOne);
        known[lane] += int(square * others[lane][kKnownChannel]);
        // Rounded up, since it divides.
        squares[lane] += int(square) + 1;
      }
    }
    const PointSums sums{total(products), total(known), total(squares)};
    if (Team::member() == 0) out(at) = sums;
  }
  VM_INLINE int offset(Int3 cell) const { return (cell.z * features.size.y + cell.y) * features.size.x + cell.x; }
  VM_INLINE static int total(const int (&lanes)[kLanes]) {
    int sum = 0;
    VM_KEEP_LOOP
    for (int lane = 0; lane < kLanes; ++lane) sum += lanes[lane];
    return Team::sum(sum);
  }
};

/// The scores of so many trials from `first` on. All members of a team must ask.
template <int Trials>
struct TrialScores {
  float values[Trials];

  /// The first trial must have been wanted.
  VM_INLINE TrialScores(View<const PointSums> sums, int first) {
    std::int64_t products[Trials] = {}, known[Trials] = {}, squares = 0;
    for (int group = Team::member(); group < sums.size.y; group += Team::kSize) {
      VM_UNROLL
      for (int trial = 0; trial < Trials; ++trial) {
        const PointSums own = load_input(sums({first + trial, group, 0}));
        products[trial] += own.products;
        known[trial] += own.known;
        if (trial == 0) squares += own.squares;
      }
    }
    const auto all = float(Team::sum(squares));
    VM_UNROLL
    for (int trial = 0; trial < Trials; ++trial) {
      // A sliver of overlap proves nothing.
      values[trial] = float(Team::sum(products[trial])) / std::sqrt((float(Team::sum(known[trial])) + all / 16) * all);
    }
  }
  VM_INLINE float operator[](int trial) const { return values[trial]; }
};

/// What the stages of a climb share. A round tries a step each way along each parameter, fits a parabola to each pair,
/// proposes the joint move to their tops, and takes the best of all these.
struct Climb {
  /// Three shifts, three turns and the scale, each in lengths that the body's points move.
  static constexpr int kParameters = 7, kTrials = 2 * kParameters;
  struct Move {
    double values[kParameters];
  };
  /// Between rounds.
  struct Choice {
    ScoredPose best;
    Affine proposal;
  };

  Affine cell_from_physical;
  Double3 middle;
  double radius;
  bool turns;
  ScoredPose* poses;
  Choice* choices;
  Trial* trials;  ///< The proposals', or kTrials for each pose.

  VM_INLINE int parameters(const ScoredPose& pose) const { return !turns ? 3 : pose.scales() ? 7 : 6; }
  VM_INLINE static Move trial_move(int trial, double step) {
    Move move;
    VM_UNROLL
    for (int parameter = 0; parameter < kParameters; ++parameter)
      move.values[parameter] = parameter != trial / 2 ? 0 : trial % 2 == 0 ? -step : step;
    return move;
  }
  /// Cayley's rotation and x + sqrt(1 + x²) stand in for exponentials, which processors round differently.
  VM_INLINE Affine moved(const Affine& map, const Move& move) const {
    const Double3 half = Double3{move.values[3], move.values[4], move.values[5]} * (0.5 / radius);
    const Mat3<double> skew{cross(half, Double3::unit(0)), cross(half, Double3::unit(1)),
                            cross(half, Double3::unit(2))};
    const double growth = move.values[6] / radius;
    const Mat3<double> linear = (Mat3<double>{} + (skew + skew * skew) * (2 / (1 + dot(half, half)))) *
                                (growth + std::sqrt(1 + growth * growth));
    return map * Affine{linear, middle - linear * middle + Double3{move.values[0], move.values[1], move.values[2]}};
  }
  VM_INLINE Trial trial_of(const Affine& map, bool is_wanted) const {
    return {Placement::of(map, cell_from_physical, middle), int(is_wanted)};
  }
  VM_INLINE void propose(int pose, const Choice& choice) const {
    choices[pose] = choice;
    trials[pose] = trial_of(choice.proposal, true);
  }
};

/// Proposes each pose itself, to be scored anew.
struct StartClimb {
  Climb climb;

  VM_INLINE void operator()(Int3 at) const {
    const Affine map = climb.poses[at.x].map;
    climb.propose(at.x, {{map, std::numeric_limits<double>::lowest()}, map});
  }
};

/// Takes each proposal that is better, and sets up the trials around the pose if `step` is not zero.
struct TrySteps {
  static constexpr bool kByTeam = true;
  Climb climb;
  View<const PointSums> of_proposals;
  double step;

  VM_INLINE void operator()(Int3 at) const {
    const Climb::Choice choice = climb.choices[at.x];
    const double score = TrialScores<1>(of_proposals, at.x)[0];
    const ScoredPose pose = score > choice.best.score ? ScoredPose{choice.proposal, score} : choice.best;
    const int wanted = 2 * climb.parameters(pose);
    if (Team::member() == 0) climb.poses[at.x] = pose;
    for (int trial = Team::member(); trial < Climb::kTrials && step > 0; trial += Team::kSize) {
      climb.trials[at.x * Climb::kTrials + trial] =
          climb.trial_of(climb.moved(pose.map, Climb::trial_move(trial, step)), trial < wanted);
    }
  }
};

/// Takes each pose's best trial if that is better, and proposes the joint move.
struct JoinSteps {
  static constexpr bool kByTeam = true;
  Climb climb;
  View<const PointSums> of_trials;
  double step;

  VM_INLINE void operator()(Int3 at) const {
    const TrialScores<Climb::kTrials> scores(of_trials, at.x * Climb::kTrials);
    if (Team::member() != 0) return;
    const ScoredPose pose = climb.poses[at.x];
    const int parameters = climb.parameters(pose);
    const auto centre = float(pose.score);
    Climb::Move joint{};
    float best = centre;
    int best_trial = -1;
    VM_UNROLL
    for (int trial = 0; trial < Climb::kTrials; ++trial) {
      if (trial >= 2 * parameters) continue;
      if (scores[trial] > best) best = scores[trial], best_trial = trial;
      if (trial % 2 == 0) continue;
      const float slope = (scores[trial] - scores[trial - 1]) / 2,
                  bend = 2 * centre - scores[trial - 1] - scores[trial];
      joint.values[trial / 2] = step * (slope / greater(bend, std::abs(slope) + 1e-3F * std::abs(centre) + 1e-12F));
    }
    const Affine stepped = best_trial < 0 ? pose.map : climb.moved(pose.map, Climb::trial_move(best_trial, step));
    climb.propose(at.x, {{stepped, best}, climb.moved(pose.map, joint)});
  }
};

VM_STAGE(PackFeatures);
VM_STAGE(ScorePoints);
VM_STAGE(StartClimb);
VM_STAGE(TrySteps);
VM_STAGE(JoinSteps);

}  // namespace volmatch
