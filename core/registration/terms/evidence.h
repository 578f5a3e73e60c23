// What a fit rests on, for the prediction of its error.
#pragma once

#include "core/compute/image.h"

namespace volmatch {

/// The weights of a field's squared differences between neighbours on level 2, in the unit of the equations.
struct Penalty {
  float bending = 0;     ///< Of second differences.
  float stretching = 0;  ///< Of first differences.
};

struct Evidence {
  /// NormalEquations on level 2 and in the store, about the fit's result. So their forces are its residuals.
  Floats equations{};
  /// The working voxels in one unit of their displacements.
  float unit = 2;
  /// The noise's power is this factor times the squared forces.
  float noise_factor = 1;
  Penalty penalty{};
  /// On level 2: the share of the penalty that holds at each place. If it is empty, all of it does.
  Floats shares{};
  /// A factor on the motion that the penalty is expected to hide. Faint texture widens the filter, but leaves the true
  /// motion as rough as it is.
  float unseen_factor = 1;
};

}  // namespace volmatch
