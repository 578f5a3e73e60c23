// Takes ripples out of a field where they are no higher than its noise. The long waves are kept on cells of 2×2×2
// nodes, without the last nodes of an odd size. Every step keeps slopes, up to the faces.
#pragma once

#include "core/compute/stage.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// In every channel.
struct AverageCells {
  FloatsIn nodes;
  FloatsOut out;

  VM_INLINE void operator()(Int3 cell) const {
    const int channel = take_channel(cell, out.size);
    out(cell, channel) = linear_in_cell(cell * 2, Float3::all(0.5F), nodes.size, nodes.plane(channel));
  }
};

/// Linear between the cells, and on past the outer ones.
VM_INLINE Float3 value_at_node(FloatsIn cells, Int3 node) {
  const Int3 cell = greater(lesser((node - 1) / 2, cells.size - 2), Int3{});
  return linear_in_cell(cell, (node - cell * 2).as<float>() * 0.5F - 0.25F, cells.size,
                        [&](Int3 at) { return cells.vector(at); });
}

/// Smooths every channel with [tap, 1 - 2 tap, tap]. On a face the taps close up.
struct SmoothCells {
  FloatsIn in;
  float tap;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const int channel = take_channel(at, in.size);
    Int3 step = lesser(lesser(Int3(at), in.size - 1 - at), Int3::all(1));
    if constexpr (std::is_same_v<Voxel, InnerVoxel>) step.x = 1;
    const auto blend = [&](const auto& value) { return mix(value(0), (value(-1) + value(1)) * 0.5F, 2 * tap); };
    out(at, channel) = blend([&](int z) {
      return blend([&](int y) { return blend([&](int x) { return in(at + step * Int3{x, y, z}, channel); }); });
    });
  }
};

/// The square of each ripple, up to `most`, in multiples of the variance or else of `most_variance`.
struct RateRipples {
  FloatsIn field, long_waves, variance;
  float most_variance, most;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 ripple = field.vector(at) - value_at_node(long_waves, at);
    out(at) = lesser(dot(ripple, ripple) / (lesser(variance(at), most_variance) + 1e-12F), most);
  }
};

/// In place. Half of a ripple goes where the mean of RateRipples is `limit`.
struct RemoveRipples {
  FloatsIn long_waves, heights;
  float limit;
  FloatsOut field;

  VM_INLINE void operator()(Int3 at) const {
    field.set_vector(at, mix(field.vector(at), value_at_node(long_waves, at), 1 / (1 + squared(heights(at) / limit))));
  }
};

VM_STAGE(AverageCells);
VM_STAGE(SmoothCells);
VM_STAGE(RateRipples);
VM_STAGE(RemoveRipples);

}  // namespace volmatch
