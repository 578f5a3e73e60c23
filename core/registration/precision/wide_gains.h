// How the intensities of the two images relate, in windows so wide that they do not absorb a shift.
#pragma once

#include "core/compute/view.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

struct WideGains {
  FloatsIn values;  ///< FitWideGains of the whole image, two levels above the cells.
  Int3 first_cell;  ///< Of the tile.

  VM_INLINE Float3 operator()(Int3 cell) const {
    return interpolate_linear((first_cell + cell).as<float>() * 0.25F - 0.375F, values.size,
                              [&](Int3 at) { return values.vector(at); });
  }
};

}  // namespace volmatch
