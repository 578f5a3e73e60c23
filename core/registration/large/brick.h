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

  Grid working_grid() const { return sampling.fixed.working(fixed.usable_grid()); }
  /// Where the overview takes a box of that, in the moving working image.
  Box moving_box(const Box& fixed_box, int margin) const;
};

/// What only the working voxels can tell, and yet must be the same in every brick.
struct Settled {
  /// The precision step is left out unless these have it.
  Decisions decisions;
  /// If not, it runs in those bricks whose own images differ by noise alone.
  bool is_precise_throughout = false;
  std::optional<Affine> ring_axis{};
  std::vector<Contrast> fixed_contrasts{}, moving_contrasts{};
};

/// Refines the field in a small cube around `place`, and shows it in the midway frame.
void probe(const LargePair& pair, const Stiffness& stiffness, Double3 place, Executor& executor,
           const std::function<void(const ImagePair&, Deformation&)>& look);

/// Fits one small brick at a typical place. It sees what is fine, and the overview, whose `decisions` these are, what
/// differs from place to place.
Settled run_pilot(const LargePair& pair, const Decisions& decisions, const std::optional<Affine>& ring_axis,
                  Executor& executor);

struct FittedBrick {
  Tiler tiler;
  /// On level 1 of the brick with its halo, in the store, for the overview's linear map.
  Floats nodes;
  Assessment assessment;
  Decisions decisions;
};

FittedBrick fit_brick(const LargePair& pair, const Settled& settled, const Tile& brick, const Sinks& sinks,
                      Executor& executor, const Progress& progress);

}  // namespace volmatch
