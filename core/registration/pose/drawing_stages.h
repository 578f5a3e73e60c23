// Draws points from an image of features, evenly in proportion to each cell's weight.
#pragma once

#include "core/compute/stage.h"
#include "core/compute/team.h"
#include "core/geometry/interpolate.h"
#include "core/geometry/scatter.h"
#include "core/registration/pose/orientation.h"

namespace volmatch {

/// How likely a point is to be drawn from each cell.
struct WeighCells {
  FloatsIn features;
  float flat_weight;
  AffineMap<float> arm_from_cell;  ///< To the way from the middle.
  float radius;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const float weight =
        std::sqrt(Orientation::load(features, at).squared_length()) * place_weight(features, at, flat_weight);
    out(at) = select_bits(length(arm_from_cell(at.as<float>())) <= radius, weight, 0.0F);
  }
};

/// Cuts a list into runs as long as a row of `out`, and writes each run's running sums. Zeros follow the list.
struct AccumulateRuns {
  /// One member works. That spreads the few runs over a GPU.
  static constexpr bool kByTeam = true;
  const float* values;
  int length, stride;
  FloatsOut out;

  VM_INLINE void operator()(Int3 run) const {
    if (Team::member() != 0) return;
    // In batches, so that a GPU has many loads under way.
    constexpr int kBatch = 16;
    float sum = 0;
    for (int first = 0; first < out.size.x; first += kBatch) {
      float batch[kBatch];
      VM_UNROLL
      for (int member = 0; member < kBatch; ++member) {
        const int index = run.x * out.size.x + first + member;
        batch[member] = index < length ? values[std::ptrdiff_t{index} * stride] : 0;
      }
      VM_UNROLL
      for (int member = 0; member < kBatch; ++member) {
        sum += batch[member];
        if (first + member < out.size.x) out({first + member, run.x, 0}) = sum;
      }
    }
  }
};

/// Point x of n lies where the running sum of the weights passes (x + 1/2) / n of their total.
struct DrawPoints {
  FloatsIn features;
  FloatsIn in_runs;      ///< The running sums within each run of cells,
  const float* of_runs;  ///< and those of the runs' totals.
  Affine voxel_from_cell, arm_from_voxel;
  Int3 voxels;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const float total = of_runs[in_runs.size.y - 1], sought = total * ((float(at.x) + 0.5F) / float(out.size.x));
    const int run = first_to_reach(of_runs, in_runs.size.y, sought);
    const int index = run * in_runs.size.x +
                      first_to_reach(&in_runs({0, run, 0}), in_runs.size.x, sought - (run > 0 ? of_runs[run - 1] : 0));
    const Int3 size = features.size, cell{index % size.x, index / size.x % size.y, index / size.x / size.y};
    // Anywhere in the cell, or poses that lay cells on cells would lose least to interpolation.
    const Double3 within = nearest_inside(cell.as<double>() + scattered_place(at.x) - 0.5, size);
    FeaturePoint point{};
    if (total > 0) {
      // The last cell of a short axis may lie past the volume.
      point.place = arm_from_voxel(nearest_inside(voxel_from_cell(within), voxels)).as<float>();
      VM_UNROLL
      for (int channel = 0; channel < kOrientationChannels; ++channel)
        point.feature.values[channel] = interpolate_linear(within.as<float>(), size, features.plane(channel));
    }
    point.store(out, at.x);
  }

  /// Of running sums. Rounding may put `sought` past the last.
  VM_INLINE static int first_to_reach(const float* sums, int length, float sought) {
    sought = lesser(sought, sums[length - 1]);
    int first = 0;
    for (; length > 1; length -= length / 2) first += sums[first + length / 2 - 1] < sought ? length / 2 : 0;
    return first;
  }
};

VM_STAGE(WeighCells);
VM_STAGE(AccumulateRuns);
VM_STAGE(DrawPoints);

}  // namespace volmatch
