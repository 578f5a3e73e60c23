// Brings a volume's values to about -1..1, whatever their unit.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

struct IntensityMap {
  double centre = 0;
  double scale = 1;
  float low = -1, high = 1;                          ///< Extreme voxels are clamped to these.
  double padding = kMissing, background = kMissing;  ///< Values that stand for no data.

  VM_INLINE float operator()(double value) const {
    const bool known = value - value == 0 && value != padding &&
                       value != background;  // NOLINT(misc-redundant-expression): not NaN or Inf
    return known ? clamped(float((value - centre) * scale), low, high) : kMissing;
  }
};

}  // namespace volmatch
