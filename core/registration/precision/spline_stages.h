// Fits a smooth field to normal equations.
#pragma once

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"
#include "core/registration/refine/normal_equations.h"

namespace volmatch {

/// The force that remains after `change`.
struct RemainingForce {
  FloatsIn equations, change;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const NormalEquations own = NormalEquations::load(equations, at);
    out.set_vector(at, own.force - own.curvature * change.vector(at));
  }
};

/// The move that a force asks of each node, given the curvature of `equations`, and by how much that lowers the cost.
/// Nodes with far less curvature than `ridge` stay.
struct FollowForce {
  FloatsIn equations, force;
  float ridge;
  FloatsOut move, gain;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const Float3 wanted = NormalEquations::load(equations, at).curvature.inverse_with(ridge) * force.vector(at);
    move.set_vector(at, wanted);
    gain(at) = dot(wanted, force.vector(at));
  }
};

/// The gains on a lattice, missing where the curvature is below `least_curvature`.
struct SampleGains {
  FloatsIn gains, equations;
  float least_curvature;
  FloatsOut out;

  VM_INLINE void operator()(Int3 sample) const {
    const Int3 at = (sample * 2 + 1) * gains.size / (out.size * 2);
    out(sample) = NormalEquations::load(equations, at).curvature.trace() > least_curvature ? gains(at) : kMissing;
  }
};

/// From 0 to 1, as the gain nearby or that over a wide window rises from its limit to twice that.
struct OpenGate {
  FloatsIn near_gain, wide_gain;
  float near_limit, wide_limit;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at) = clamped(greater(near_gain(at) / near_limit, wide_gain(at) / wide_limit) - 1, 0.0F, 1.0F);
  }
};

/// Multiplies every channel by one channel of weights.
struct Weigh {
  FloatsIn in, weights;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, out.size);
    out(at, channel) = in(at, channel) * weights(at);
  }
};

/// The three columns of nodes around one, each summed over its 3 × 3 rows. Past a face the field keeps its slope:
/// repeating the face would bend the spline there, and the error would ring far inward.
struct SlopedColumns {
  Float3 sums;

  /// Weights for a node and its two neighbours, with that of a node past the face handed to the two before it.
  VM_INLINE static Float3 within(Float3 taps, int at, int size) {
    // Without branches, which would keep the CPU from vectorising.
    const int inner = lesser(size - 1, 1);
    const float past = float(greater(inner - at, 0)) * taps.x + float(greater(at + inner - (size - 1), 0)) * taps.z;
    return taps + Float3{-1, 2, -1} * past;
  }

  template <class Voxel>
  VM_INLINE SlopedColumns(FloatsIn in, Voxel origin, Int3 node, int channel, Float3 y_taps, Float3 z_taps) {
    const Float3 along_y = within(y_taps, node.y, in.size.y), along_z = within(z_taps, node.z, in.size.z);
    const auto column = [&](int x) {
      const auto value = [&](int y, int z) { return in.near(origin, node + Int3{x, y, z}, channel); };
      const auto slice = [&](int z) { return dot(along_y, Float3{value(-1, z), value(0, z), value(1, z)}); };
      return dot(along_z, Float3{slice(-1), slice(0), slice(1)});
    };
    sums = {column(-1), column(0), column(1)};
  }

  template <class Voxel>
  VM_INLINE float across(Float3 taps, Voxel origin, int size) const {
    return dot(sums, std::is_same_v<Voxel, InnerVoxel> ? taps : within(taps, origin.x, size));
  }
};

/// Smooths every channel with [1 2 1] along each axis.
struct SmoothSpline {
  FloatsIn in;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const int channel = take_channel(at, in.size);
    const Float3 taps{0.25F, 0.5F, 0.25F};
    out(at, channel) = SlopedColumns(in, at, at, channel, taps, taps).across(taps, at, in.size.x);
  }
};

/// Takes every channel to the next finer grid. It runs over pairs of voxels.
struct SubdivideSpline {
  FloatsIn in;
  Float3 even_taps;  ///< Odd voxels take them in reverse.
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const int channel = take_channel(pair, out.size);
    const SlopedColumns columns(in, pair, {pair.x, pair.y >> 1, pair.z >> 1}, channel, taps(pair.y), taps(pair.z));
    FinePair::store(out, pair, channel, columns.across(taps(0), pair, in.size.x),
                    columns.across(taps(1), pair, in.size.x));
  }
  VM_INLINE Float3 taps(int voxel) const {
    return even_taps + Float3{1, 0, -1} * ((even_taps.z - even_taps.x) * float(voxel & 1));
  }
};

/// NormalEquations with the same curvature whose least cost is at `field`.
struct PullToField {
  FloatsIn equations, field;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Symmetric<float> curvature = NormalEquations::load(equations, at).curvature;
    NormalEquations{curvature, curvature * field.vector(at)}.store(out, at);
  }
};

/// A field that is a linear function of the node's index.
struct LinearField {
  AffineMap<float> displacement_from_node;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const { out.set_vector(at, displacement_from_node(at.as<float>())); }
};

/// Sums the equations of each cell of nodes.
struct PoolEquations {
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

VM_STAGE(RemainingForce);
VM_STAGE(FollowForce);
VM_STAGE(SmoothSpline);
VM_STAGE(SubdivideSpline);
VM_STAGE(PullToField);
VM_STAGE(SampleGains);
VM_STAGE(OpenGate);
VM_STAGE(Weigh);
VM_STAGE(LinearField);
VM_STAGE(PoolEquations);

}  // namespace volmatch
