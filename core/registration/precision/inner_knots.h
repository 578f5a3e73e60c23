// The knots that are far enough from the faces for their residuals to prove something.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

/// Interpolation makes up values beyond a face. In the two outer layers of knots, their residuals would pass for a jump
/// or for fine motion.
VM_INLINE bool is_inner_knot(Int3 knot, Int3 size) {
  return least(lesser(knot, size - 1 - knot) - lesser(size / 4, Int3::all(2))) >= 0;
}

}  // namespace volmatch
