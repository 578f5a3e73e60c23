// Fits a smooth field to evidence, and tests it on evidence that was held out.
#pragma once

#include "core/stages/evidence.h"

namespace volmatch {

/// Which cells count: the black or the white ones of a checkerboard, or all.
enum class Cells { kBlack, kWhite, kAll };

VM_INLINE float share_in(Cells cells, Int3 at) {
  if (cells == Cells::kAll) return 1;
  return (at.x + at.y + at.z) % 2 == int(cells) ? 2.0F : 0.0F;
}

/// The force that remains after `change`, on the chosen cells.
struct RemainingForce {
  FloatsIn evidence, change;
  Cells cells;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Evidence own = Evidence::load(evidence, at);
    out.set_vector(at, (own.force - own.curvature * change.vector(at)) * share_in(cells, at));
  }
};

/// The step that a force asks of each node, given the curvature of `evidence`. Nodes with far less than `ridge` stay.
struct FollowForce {
  FloatsIn evidence, force;
  float ridge;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out.set_vector(at, Evidence::load(evidence, at).curvature.inverse_with(ridge) * force.vector(at));
  }
};

/// Evidence with the same curvature whose least cost is at `field`.
struct PullToField {
  FloatsIn evidence, field;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> curvature = Evidence::load(evidence, at).curvature;
    Evidence{curvature, curvature * field.vector(at)}.store(out, at);
  }
};

/// The cost of `change` on the chosen cells.
struct CostOfChange {
  FloatsIn evidence, change;
  Cells cells;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Evidence own = Evidence::load(evidence, at);
    const Float3 step = change.vector(at);
    out(at) = share_in(cells, at) * dot(step, own.curvature * step * 0.5F - own.force);
  }
};

/// A field that is a linear function of the node's index.
struct LinearField {
  AffineMap<float> displacement_from_node;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const { out.set_vector(at, displacement_from_node(at.as<float>())); }
};

/// Sums the evidence of each cell of nodes.
struct PoolEvidence {
  FloatsIn in;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel cell) const {
    const int channel = take_channel(cell, out.size);
    float sum = 0;
    VM_UNROLL
    for (int member = 0; member < 8; ++member) sum += in.near(cell, cell_member(cell, member), channel);
    out(cell, channel) = sum;
  }
};

}  // namespace volmatch
