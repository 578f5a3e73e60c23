// The fine steps of the method on one brick of a large pair, which is a small pair that starts from the overview.
#pragma once

#include "core/registration/large/overview.h"
#include "core/registration/results.h"

namespace volmatch {

struct LargePair {
  const Scan &fixed, &moving;
  PairSampling sampling;
  const Overview& overview;
  const RegistrationSettings& settings;
  /// The fixed and the moving scan of each further channel.
  std::vector<std::pair<const Scan*, const Scan*>> further{};

  Grid working_grid() const { return sampling.fixed.working(fixed.usable_grid()); }
  /// Where the overview takes a box of that, in the moving working image.
  Box moving_box(const Box& fixed_box, int margin) const;
};

/// What only the working voxels can tell, and yet must be the same in every brick.
struct BrickPlan {
  /// Each brick adds where it starts.
  Plan steps;
  /// Of the finest levels. If they are empty, a brick measures its own.
  std::vector<Contrast> fixed_contrasts{}, moving_contrasts{};
  /// For each structure of the guidance's bodies.
  std::span<const BodyMotion> bodies{};
};

/// The steps of a brick as far as the overview tells, with its stiffness.
BrickPlan plan_bricks(const LargePair& pair, const std::optional<Affine>& ring_axis);

/// Fits a small cube around `place` up to `last_step`, and shows the result, which is in the midway frame.
void probe(const LargePair& pair, const std::optional<Affine>& ring_axis, Step last_step, Double3 place,
           Executor& executor, const std::function<void(const ImagePair&, const Fit&)>& look);

/// Completes `plan` by fitting one small brick at a typical place. That sees what is fine, and the overview what
/// differs from place to place.
void run_pilot(const LargePair& pair, Executor& executor, BrickPlan& plan);

/// Places the bodies again at full resolution, but for those that are so large that the overview has placed them well.
void refine_bodies(const LargePair& pair, const BrickPlan& plan, Executor& executor, std::span<BodyMotion> motions);

struct FittedBrick {
  Tiler tiler;
  /// On level 1 of the brick with its halo, in the store, for the overview's linear map.
  Floats nodes;
  Assessment assessment;
  /// Without its field.
  Fit fit;
  /// For each landmark of the guidance. NaN outside the core.
  std::vector<double> landmark_misses;
};

FittedBrick fit_brick(const LargePair& pair, const BrickPlan& plan, const Tile& brick, const Sinks& sinks,
                      Executor& executor, const Progress& progress);

}  // namespace volmatch
