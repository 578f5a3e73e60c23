// Moves a field from one frame to another, and makes linear ones.
#pragma once

#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// For each place p of another grid, finds the node x with x + share · field(x) = p, and writes its vector.
struct Reframe {
  FloatsIn field;
  AffineMap<float> place_from_target;
  float share;
  Mat3<float> target_from_vector;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const auto node = [&](Int3 corner) { return field.vector(corner); };
    const Float3 place = place_from_target(at.as<float>());
    Float3 source = place, vector;
    float step = 1, last_miss = std::numeric_limits<float>::max();
    for (int iteration = 0; iteration < 24; ++iteration) {
      vector = interpolate_linear(source, field.size, node);
      const Float3 miss = place - vector * share - source;
      if (dot(miss, miss) < 1e-5F) break;
      // Full steps circle where the field shears steeply.
      if (dot(miss, miss) > 0.8F * last_miss) step = 0.5F;
      last_miss = dot(miss, miss);
      source += miss * step;
    }
    out.set_vector(at, target_from_vector * vector);
  }
};

/// A field that is a linear function of the node's index.
struct LinearField {
  AffineMap<float> displacement_from_node;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const { out.set_vector(at, displacement_from_node(at.as<float>())); }
};

VM_STAGE(Reframe);
VM_STAGE(LinearField);

}  // namespace volmatch
