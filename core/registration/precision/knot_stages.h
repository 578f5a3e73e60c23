// Between a field's nodes and its knots, which lie on the next coarser grid. Both count the nodes' displacements.
// `jumps` lies on the knots' grid, and is positive near a proved jump. There, values that differ by more than
// `tolerance` belong to different sides.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/precision/gentler_slope.h"

namespace volmatch {

/// The mean of a knot's nodes, or near a jump of those on the side that has most of them.
struct GatherKnots {
  FloatsIn nodes, jumps;
  float tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 knot) const {
    const bool has_sides = jumps(knot) > 0;
    Float3 best;
    float most = 0;
    for (int leader = 0; leader < (has_sides ? 8 : 1); ++leader) {
      const Float3 leading = nodes.vector_near(knot, cell_member(knot, leader));
      Float3 sum;
      float members = 0;
      for (int member = 0; member < 8; ++member) {
        const Float3 own = nodes.vector_near(knot, cell_member(knot, member));
        if (has_sides && length(own - leading) > tolerance) continue;
        sum += own, ++members;
      }
      if (members > most) best = sum / members, most = members;
    }
    out.set_vector(knot, best);
  }
};

/// Three channels: 1 if the edge to the next knot along that axis holds, and 0 across a jump or a face.
struct MarkEdges {
  FloatsIn knots, jumps;
  float tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step = Int3::unit(axis), next = at + step;
      bool holds = knots.contains(next);
      if (holds && greater(jumps(at), jumps(next)) > 0) {
        const Float3 even = (gentler_slope(knots, at, step) + gentler_slope(knots, next, step)) * 0.5F;
        const Float3 rise = knots.vector(next) - knots.vector(at);
        holds = length(rise - even) < tolerance && length(rise) < 3 * tolerance;
      }
      out(at, axis) = float(holds);
    }
  }
};

/// Interpolates the knots linearly, and goes on evenly past the outer ones. Near a jump a node stays on the side where
/// `before` has it, and takes only the knots of that side.
struct SpreadKnots {
  FloatsIn knots, jumps, before;
  float tolerance;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    const Int3 first = greater(lesser((node + 1) / 2 - 1, knots.size - 2), Int3{});
    const Float3 place = node.as<float>() * 0.5F - 0.25F, shares = place - first.as<float>();
    const auto knot_at = [&](int corner) { return lesser(first + cell_member({}, corner), knots.size - 1); };
    const auto weight_of = [&](int corner) {
      const Int3 side = cell_member({}, corner);
      return (side.x > 0 ? shares.x : 1 - shares.x) * (side.y > 0 ? shares.y : 1 - shares.y) *
             (side.z > 0 ? shares.z : 1 - shares.z);
    };
    Float3 sum;
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) sum += knots.vector(knot_at(corner)) * weight_of(corner);
    if (jumps(node / 2) > 0) {
      Float3 extended[8], nearest;
      const Float3 own = before.vector(node);
      for (int corner = 0; corner < 8; ++corner) {
        const Int3 knot = knot_at(corner);
        extended[corner] = knots.vector(knot);
        VM_UNROLL
        for (int axis = 0; axis < 3; ++axis)
          extended[corner] += gentler_slope(knots, knot, Int3::unit(axis)) * (place[axis] - float(knot[axis]));
        if (corner == 0 || length(extended[corner] - own) < length(nearest - own)) nearest = extended[corner];
      }
      Float3 side;
      float weights = 0;
      bool is_split = false;
      for (int corner = 0; corner < 8; ++corner) {
        const bool belongs = length(extended[corner] - nearest) < tolerance;
        const float weight = belongs ? std::fabs(weight_of(corner)) : 0;
        side += extended[corner] * weight, weights += weight, is_split |= !belongs;
      }
      if (is_split) sum = side / weights;
    }
    out.set_vector(node, sum);
  }
};

VM_STAGE(GatherKnots);
VM_STAGE(MarkEdges);
VM_STAGE(SpreadKnots);

}  // namespace volmatch
