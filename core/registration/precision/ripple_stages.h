// Takes ripples out of a field where they are no higher than its noise.
#pragma once

#include "core/compute/stage.h"

namespace volmatch {

/// Smooths every channel with [1 2 1], whose taps lie `stride` apart. Toward a face they close up, which keeps slopes.
struct SmoothWithStride {
  FloatsIn in;
  int stride;
  FloatsOut out;

  int reach() const { return stride; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const int channel = take_channel(at, in.size);
    Int3 step = lesser(lesser(Int3(at), in.size - 1 - at), Int3::all(stride));
    if constexpr (std::is_same_v<Voxel, InnerVoxel>) step.x = stride;
    const auto value = [&](int x, int y, int z) { return in(at + step * Int3{x, y, z}, channel); };
    const auto row = [&](int y, int z) { return value(-1, y, z) + value(1, y, z) + 2 * value(0, y, z); };
    const auto slice = [&](int z) { return row(-1, z) + row(1, z) + 2 * row(0, z); };
    out(at, channel) = (slice(-1) + slice(1) + 2 * slice(0)) * (1.0F / 64);
  }
};

/// The square of each ripple, up to `most`, in multiples of the variance or else of `most_variance`.
struct RateRipples {
  FloatsIn ripples, variance;
  float most_variance, most;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at) =
        lesser(dot(ripples.vector(at), ripples.vector(at)) / (lesser(variance(at), most_variance) + 1e-12F), most);
  }
};

/// In place. Half of a ripple goes where the mean of RateRipples is `limit`.
struct RemoveRipples {
  FloatsIn ripples, heights;
  float limit;
  FloatsOut field;

  VM_INLINE void operator()(Int3 at) const {
    field.set_vector(at, field.vector(at) - ripples.vector(at) / (1 + squared(heights(at) / limit)));
  }
};

VM_STAGE(SmoothWithStride);
VM_STAGE(RateRipples);
VM_STAGE(RemoveRipples);

}  // namespace volmatch
