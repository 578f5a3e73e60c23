// Small filters, and moves between the grids of a pyramid. A coarse voxel covers 2×2×2 fine ones.
#pragma once

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"

namespace volmatch {

/// Takes every channel to the next coarser grid with [1 3 3 1], averaging what is known.
struct Halve {
  static constexpr bool kVectorisesEnds = true;
  FloatsIn in;
  float scale;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    const int channel = take_channel(at, out.size);
    float sum = 0, known = 512;
    // Gaps are rare, and code that can branch need not look for them in each voxel.
    constexpr bool kCanBranch = std::is_same_v<Voxel, Int3>;
    if constexpr (kCanBranch) for_each_tap(at, channel, [&](float weight, float value) { sum += weight * value; });
    if (!kCanBranch || !is_known(sum)) {
      sum = known = 0;
      for_each_tap(at, channel, [&](float weight, float value) {
        sum += is_known(value) ? weight * value : 0;
        known += is_known(value) ? weight : 0;
      });
    }
    out(at, channel) = known >= 256 ? sum / known * scale : kMissing;
  }

  template <class Voxel, class Add>
  VM_INLINE void for_each_tap(Voxel at, int channel, const Add& add) const {
    VM_UNROLL
    for (int row = 0; row < 16; ++row) {
      VM_UNROLL
      for (int x = 0; x < 4; ++x)
        add(tap(x) * tap(row % 4) * tap(row / 4), in.near(at, at * 2 + Int3{x, row % 4, row / 4} - 1, channel));
    }
  }
  VM_INLINE static constexpr float tap(int index) { return index == 0 || index == 3 ? 1 : 3; }
};

/// Takes every channel to the next finer grid, linearly. It runs over pairs of voxels.
struct Redouble {
  FloatsIn in;
  float scale;
  FloatsOut out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const int channel = take_channel(pair, out.size);
    const FinePair values(in, pair, channel);
    FinePair::store(out, pair, channel, scale * values.even, scale * values.odd);
  }
};

/// out = a · a_scale + b · b_scale, in every channel.
struct Combine {
  FloatsIn a, b;
  float a_scale, b_scale;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, out.size);
    out(at, channel) = a(at, channel) * a_scale + b(at, channel) * b_scale;
  }
};

/// Raises marks that smoothing has spread thinly.
struct RaiseMarks {
  FloatsIn smoothed;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { out(at) = lesser(3 * smoothed(at), 1.0F); }
};

/// Sums every channel along y, for the host to finish.
struct SumColumns {
  FloatsIn in;
  FloatsOut sums;

  VM_INLINE void operator()(Int3 column) const {
    float sum = 0;
    for (int y = 0; y < in.size.y; ++y) sum += in({column.x, y, column.z});
    sums(column) = sum;
  }
};

/// Filters one axis with a table of taps for each output position. Missing taps take the mean of the known ones.
struct FilterAxis {
  struct Tap {
    int index;
    float weight;
  };
  FloatsIn in;
  int axis;
  const Tap* taps;
  int tap_count;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 step = Int3::unit(axis);
    const float* line = &in(at - step * at);
    const std::ptrdiff_t stride = dot(step, Int3{1, in.size.x, in.size.x * in.size.y});
    const Tap* own = taps + std::ptrdiff_t{dot(step, at)} * tap_count;
    float sum = 0;
    for (int tap = 0; tap < tap_count; ++tap) sum += own[tap].weight * line[own[tap].index * stride];
    out(at) = is_known(sum) ? sum : around_gaps(line, stride, own);
  }

  VM_INLINE float around_gaps(const float* line, std::ptrdiff_t stride, const Tap* own) const {
    float sum = 0, missing_weight = 0, mean = 0, known = 0, all = 0;
    for (int tap = 0; tap < tap_count; ++tap) {
      const float value = line[own[tap].index * stride];
      const float size = std::fabs(own[tap].weight);
      all += size;
      if (is_known(value)) {
        sum += own[tap].weight * value;
        mean += size * value;
        known += size;
      } else {
        missing_weight += own[tap].weight;
      }
    }
    return 2 * known > all ? sum + missing_weight * mean / known : kMissing;
  }
};

VM_STAGE(Halve);
VM_STAGE(Redouble);
VM_STAGE(Combine);
VM_STAGE(RaiseMarks);
VM_STAGE(SumColumns);
VM_STAGE(FilterAxis);

}  // namespace volmatch
