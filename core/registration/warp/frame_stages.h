// Moves a field from one frame to another, and makes linear ones.
#pragma once

#include "core/compute/row_sampler.h"
#include "core/compute/stage.h"

namespace volmatch {

/// For each place p of another grid, finds the node x with x + share · field(x) = p, and writes its vector.
struct Reframe {
  FloatsIn field;
  AffineMap<float> place_from_target;
  float share;
  Mat3<float> target_from_vector;
  float tolerance;  ///< For x, in nodes.
  FloatsOut out;

  /// It runs over bands of so many rows, and each row starts from the answer of the one before it.
  static constexpr int kBandRows = 8;
  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 band) const { run<1>(band); }

  template <int Lanes>
  VM_INLINE void run(Int3 band) const {
    float offsets[3][Lanes] = {};
    Int3 first = band * Int3{1, kBandRows, 1};
    for (const int end = lesser(first.y + kBandRows, out.size.y); first.y < end; ++first.y) solve(first, offsets);
  }

  /// A lane that has converged waits for the others.
  template <int Lanes>
  VM_INLINE void solve(Int3 first, float (&offsets)[3][Lanes]) const {
    float vectors[3][Lanes] = {}, steps[Lanes], misses[Lanes];
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) steps[lane] = 1, misses[lane] = std::numeric_limits<float>::max();
    std::uint32_t moving = RowSampler<Lanes>::kAll;
    for (int iteration = 0; iteration < 24 && moving != 0; ++iteration) {
      const auto offset = [&](int lane) { return Float3{offsets[0][lane], offsets[1][lane], offsets[2][lane]}; };
      const RowSampler<Lanes, 3> row(
          field,
          [&](int lane) {
            return place_from_target((first + Int3{lane, 0, 0}).as<float>()) + offset(lane);
          },
          moving);
      const std::uint32_t sampled = moving;
      moving = 0;
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        Float3 vector = row.vector(lane);
        VM_UNROLL
        for (int axis = 0; axis < 3; ++axis)
          vector[axis] = select_bits((sampled >> lane & 1) != 0, vector[axis], vectors[axis][lane]);
        const Float3 miss = -(vector * share + offset(lane));
        const float square = dot(miss, miss);
        const int is_moving = int(square > squared(tolerance));
        // Full steps circle where the field shears steeply.
        steps[lane] = square > 0.8F * misses[lane] ? 0.5F : steps[lane];
        misses[lane] = square;
        moving |= std::uint32_t(is_moving) << lane;
        VM_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          offsets[axis][lane] += miss[axis] * steps[lane] * float(is_moving);
          vectors[axis][lane] = vector[axis];
        }
      }
    }
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane)
      out.set_vector(first + Int3{lane, 0, 0},
                     target_from_vector * Float3{vectors[0][lane], vectors[1][lane], vectors[2][lane]});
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
