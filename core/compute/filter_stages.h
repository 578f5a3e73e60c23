// Small filters, and moves between the grids of a pyramid. A coarse voxel covers 2×2×2 fine ones.
#pragma once

#include "core/compute/fine_pair.h"
#include "core/compute/stage.h"

namespace volmatch {

/// Takes every channel to the next coarser grid with [1 3 3 1], averaging what is known.
struct Halve {
  FloatsIn in;
  float scale;
  FloatsOut out;

  /// Weighted values, and the weight of those that are known.
  struct Sum {
    float values = 0, known = 0;
  };

  static constexpr bool kTakesShortRows = true;
  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, out.size);
    const auto fine_x = [&](int tap) { return clamped(2 * at.x - 1 + tap, 0, in.size.x - 1); };
    // Gaps are rare, and code that can branch need not look for them in each voxel.
    float value = join([&](int tap) { return column<false>(fine_x(tap), at, channel); });
    if (!is_known(value)) value = join([&](int tap) { return column<true>(fine_x(tap), at, channel); });
    out(at, channel) = value;
  }

  /// Neighbours share their columns.
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const int channel = take_channel(at, out.size);
    float values[2 * Lanes + 2], known[2 * Lanes + 2];
    const auto keep = [&](int index, int x) {
      const Sum sum = column<true>(x, at, channel);
      values[index] = sum.values, known[index] = sum.known;
    };
    VM_KEEP_LOOP
    for (int index = 0; index < 2 * Lanes; ++index) keep(index + 1, 2 * at.x + index);
    keep(0, greater(2 * at.x - 1, 0));
    keep(2 * Lanes + 1, lesser(2 * (at.x + Lanes), in.size.x - 1));
    if (2 * (at.x + Lanes) > in.size.x) keep(2 * Lanes, in.size.x - 1);
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane)
      (&out(at, channel))[lane] = join([&](int tap) { return Sum{values[2 * lane + tap], known[2 * lane + tap]}; });
  }

  /// The sum over y and z, at one fine x.
  template <bool HasGaps>
  VM_INLINE Sum column(int x, Int3 at, int channel) const {
    return add_taps([&](int z) {
      return add_taps([&](int y) {
        const float value = in.near(InnerVoxel{at}, {x, 2 * at.y - 1 + y, 2 * at.z - 1 + z}, channel);
        const bool counts = !HasGaps || is_known(value);
        return Sum{counts ? value : 0, counts ? 1.0F : 0};
      });
    });
  }
  template <class Column>
  VM_INLINE float join(const Column& column_at) const {
    const Sum sum = add_taps(column_at);
    return sum.values / sum.known * scale + (sum.known >= 256 ? 0 : kMissing);
  }
  template <class Tap>
  VM_INLINE static Sum add_taps(const Tap& tap) {
    const Sum a = tap(0), b = tap(1), c = tap(2), d = tap(3);
    return {(a.values + d.values) + 3 * (b.values + c.values), (a.known + d.known) + 3 * (b.known + c.known)};
  }
};

/// Takes every channel to the next finer grid, linearly. It runs over pairs of voxels.
struct Upsample {
  FloatsIn in;
  float scale;
  FloatsOut out;

  static constexpr bool kTakesShortRows = true;
  static constexpr int reach() { return 0; }
  int scalar_tail() const { return out.size.x % 2; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const int channel = take_channel(pair, out.size);
    const FinePair values(in, pair, channel);
    FinePair::store(out, pair, channel, scale * values.even, scale * values.odd);
  }
};

/// Adds a multiple of a field on the next coarser grid. It runs over pairs of nodes.
struct AddCoarse {
  FloatsIn field, coarse;
  float scale;
  FloatsOut out;

  static constexpr bool kTakesShortRows = true;
  static constexpr int reach() { return 0; }
  int scalar_tail() const { return out.size.x % 2; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel pair) const {
    const FineVectors low(coarse, pair);
    const Int3 at = pair * Int3{2, 1, 1};
    const Float3 even = field.vector(at) + low.even * scale,
                 odd = field.vector_near(pair, at + Int3{1, 0, 0}) + low.odd * scale;
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) FinePair::store(out, pair, axis, even[axis], odd[axis]);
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

/// The weight, and the value times it.
struct WeighValues {
  FloatsIn values, weights;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    out(at, 0) = weights(at);
    out(at, 1) = weights(at) * values(at);
  }
};

/// Sums every channel along y.
struct SumColumns {
  FloatsIn in;
  FloatsOut sums;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 column) const { run<1>(column); }
  template <int Lanes>
  VM_INLINE void run(Int3 first) const {
    float sum[Lanes] = {};
    const float* row = &in(first);
#ifdef __CUDA_ARCH__
    // The threads are few, so each must have many loads under way.
#pragma unroll 16
#endif
    for (int y = 0; y < in.size.y; ++y, row += in.size.x) {
      for (int lane = 0; lane < Lanes; ++lane) sum[lane] += row[lane];
    }
    for (int lane = 0; lane < Lanes; ++lane) (&sums(first))[lane] = sum[lane];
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
VM_STAGE(Upsample);
VM_STAGE(AddCoarse);
VM_STAGE(Combine);
VM_STAGE(RaiseMarks);
VM_STAGE(WeighValues);
VM_STAGE(SumColumns);
VM_STAGE(FilterAxis);

}  // namespace volmatch
