// The threads that share one voxel of a stage that has `kByTeam`: a warp on a GPU, and one thread on a CPU.
//
// It suits a stage that loops over many values which lie side by side. Each member takes every `kSize`th from
// `member()` on. They join only by results that no order changes: minima, and sums of integers.
#pragma once

#include <concepts>

#include "core/geometry/vector.h"

namespace volmatch {

struct Team {
#ifdef __CUDA_ARCH__
  static constexpr int kSize = 32;
  VM_INLINE static int member() { return int(threadIdx.x % kSize); }
#else
  static constexpr int kSize = 1;
  VM_INLINE static constexpr int member() { return 0; }
#endif

  /// All members must call these, and all get the result.
  template <class T>
  VM_INLINE static T least(T value) {
    for (int apart = kSize / 2; apart > 0; apart /= 2) value = lesser(value, partner(value, apart));
    return value;
  }
  template <std::integral T>
  VM_INLINE static T sum(T value) {
    for (int apart = kSize / 2; apart > 0; apart /= 2) value += partner(value, apart);
    return value;
  }
#if __CUDA_ARCH__ >= 800
  VM_INLINE static int least(int value) { return __reduce_min_sync(~0U, value); }
  VM_INLINE static unsigned least(unsigned value) { return __reduce_min_sync(~0U, value); }
  VM_INLINE static int sum(int value) { return __reduce_add_sync(~0U, value); }
#endif

 private:
  template <class T>
  VM_INLINE static T partner(T value, [[maybe_unused]] int apart) {
#ifdef __CUDA_ARCH__
    return __shfl_xor_sync(~0U, value, apart);
#else
    return value;
#endif
  }
};

}  // namespace volmatch
