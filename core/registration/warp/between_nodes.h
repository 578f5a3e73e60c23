// A field at any place, for stages.
#pragma once

#include "core/compute/view.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// `place` counts nodes.
VM_INLINE Float3 vector_between_nodes(FloatsIn field, Float3 place) {
  return interpolate_linear(place, field.size, [&](Int3 node) { return field.vector(node); });
}

}  // namespace volmatch
