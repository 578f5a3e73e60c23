// The windows of one size, on a box of nodes.
#pragma once

#include "core/compute/image.h"
#include "core/geometry/grid.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

/// What is decided once for all windows.
struct FitScales {
  float ridge;      ///< Windows with less curvature than this tell little.
  float noise = 0;  ///< What chance gains for each degree of freedom.
};

/// The LocalModels of a level, and from 0 to 1 how much their windows found.
struct LevelFit {
  Floats models, strength;
};

/// What windows gather from a box of nodes. They lie as if it had `padding` more before its first.
Floats list_quantities(const Floats& equations, const Floats& field, const Box& box, Int3 padding);
/// The Moments of the nodes of level 2.
Floats gather_quantities(const Floats& list);
/// Those of the next coarser level.
Floats gather_moments(const Floats& moments);

class ModelLevel {
 public:
  ModelLevel(const Floats& moments, const FitScales& scales, const Tuning& tuning)
      : moments_(moments), executor_(moments.executor()), scales_(scales), tuning_(tuning) {}

  /// Two channels: what these windows gain over a plain fit of those of `coarser`, and their degrees of freedom.
  Floats gains_over(const ModelLevel& coarser) const;
  /// Starts from the level above, which is empty for the top. `chance` scales the noise that a change
  /// must stand out from, and `variance_share` that which it lets in.
  LevelFit fit(const LevelFit& above, float chance, float variance_share) const;

 private:
  struct Solution {
    Floats gains, changes;
  };
  Solution solve(const Floats& inherited, float ridge, FloatsIn ridges = {}) const;
  Floats rate_purity(const Floats& parents) const;
  Floats inherit(const Floats& parents, FloatsIn purity, float noise) const;

  const Floats& moments_;
  Executor& executor_;
  FitScales scales_;
  const Tuning& tuning_;
};

}  // namespace volmatch
