// Linear interpolation from a coarse grid to two neighbours along x on the next finer one. Taken in pairs, the reads
// are contiguous and the weights constant.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

/// The extent of a stage that runs over pairs.
VM_INLINE Int3 pairs_of(Int3 size) { return {(size.x + 1) / 2, size.y, size.z}; }

struct FinePair {
  float even, odd;

  /// For the fine voxels at x = 2 · pair.x and after it.
  template <class Voxel>
  VM_INLINE FinePair(FloatsIn coarse, Voxel pair, int channel) {
    const int y = pair.y >> 1, z = pair.z >> 1;
    const int other_y = y + (pair.y & 1) * 2 - 1, other_z = z + (pair.z & 1) * 2 - 1;
    const auto column = [&](int x) {
      const auto row = [&](int slice) {
        return 3 * coarse.near(pair, {x, y, slice}, channel) + coarse.near(pair, {x, other_y, slice}, channel);
      };
      return 3 * row(z) + row(other_z);
    };
    const float middle = column(pair.x);
    const auto beside = [&](int x) {
      // Such a voxel's reads run past the row's ends, so its stage needs no reach.
      if constexpr (std::is_same_v<Voxel, InnerVoxel>)
        return select_bits(unsigned(x) < unsigned(coarse.size.x), column(x), middle);
      return column(x);
    };
    even = (3 * middle + beside(pair.x - 1)) * (1.0F / 64);
    odd = (3 * middle + beside(pair.x + 1)) * (1.0F / 64);
  }

  template <class Voxel>
  VM_INLINE static void store(FloatsOut fine, Voxel pair, int channel, float even, float odd) {
    float* first = &fine({2 * pair.x, pair.y, pair.z}, channel);
    first[0] = even;
    if (std::is_same_v<Voxel, InnerVoxel> || 2 * pair.x + 1 < fine.size.x) first[1] = odd;
  }
};

/// The same for three channels, from `first` on.
struct FineVectors {
  Float3 even, odd;

  template <class Voxel>
  VM_INLINE FineVectors(FloatsIn coarse, Voxel pair, int first = 0) {
    const FinePair x(coarse, pair, first), y(coarse, pair, first + 1), z(coarse, pair, first + 2);
    even = {x.even, y.even, z.even};
    odd = {x.odd, y.odd, z.odd};
  }
};

}  // namespace volmatch
