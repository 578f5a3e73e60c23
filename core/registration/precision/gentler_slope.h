// The slope of a field beside a jump.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

/// Of the two differences along `step`, the one that is less likely to cross a jump.
VM_INLINE Float3 gentler_slope(FloatsIn field, Int3 at, Int3 step) {
  const Float3 ahead = field.vector_near(at, at + step) - field.vector(at),
               behind = field.vector(at) - field.vector_near(at, at - step);
  return dot(ahead, ahead) < dot(behind, behind) ? ahead : behind;
}

}  // namespace volmatch
