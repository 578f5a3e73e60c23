// Makes VM_STAGE compile a stage into loops over rows, which the compiler vectorises for each instruction set.
#pragma once

#define VM_STAGE(Stage)                                  \
  VM_DECLARE_STAGE(Stage) {                              \
    static StageCode code{#Stage, cpu::run_rows<Stage>}; \
    return code;                                         \
  }                                                      \
  VM_DECLARE_STAGE(Stage)

#include "core/compute/cpu/kernels.h"
#include "core/compute/stage.h"

#ifdef __clang__
#define VM_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define VM_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

#ifdef __x86_64__
#define VM_TARGET(features) target(features)
#else
#define VM_TARGET(features)
#endif

namespace volmatch::cpu {

template <class Stage>
constexpr bool kHasReach = requires(Stage stage) {
  stage.reach();
};

/// The voxels `first` to `end` of a row. If the stage has a reach, they are inner voxels and at least a chunk.
template <class Stage>
VM_INLINE void run_voxels(const Stage& shared, int first, int end, int y, int z) {
  const Stage stage = shared;  // No store can alias a local copy.
  if constexpr (kHasReach<Stage>) {
    // The last chunk overlaps the one before it, which costs less than a scalar remainder.
    for (; first < end; first += kStageLanes) {
      const int start = lesser(first, end - kStageLanes);
      if constexpr (requires { stage.template run<kStageLanes>(Int3{}); }) {
        stage.template run<kStageLanes>({start, y, z});
      } else {
        VM_INDEPENDENT_ITERATIONS
        _Pragma("GCC unroll 1") for (int lane = 0; lane < kStageLanes; ++lane) stage(InnerVoxel{{start + lane, y, z}});
      }
    }
  } else {
    VM_INDEPENDENT_ITERATIONS
    for (int x = first; x < end; ++x) stage(Int3{x, y, z});
  }
}

template <class Stage>
__attribute__((flatten, VM_TARGET("avx2,bmi,bmi2"))) void run_avx2(const Stage& stage, int first, int end, int y,
                                                                   int z) {
  run_voxels(stage, first, end, y, z);
}

template <class Stage>
__attribute__((flatten, VM_TARGET("avx2,bmi,bmi2,avx512f,avx512vl,avx512dq,avx512bw"))) void run_avx512(
    const Stage& stage, int first, int end, int y, int z) {
  run_voxels(stage, first, end, y, z);
}

/// Clamped reads gain nothing from vectors, so all instruction sets share this.
template <class Stage>
__attribute__((flatten, noinline)) void run_scalar(const Stage& stage, int first, int end, int y, int z) {
  for (int x = first; x < end; ++x) stage(Int3{x, y, z});
}

template <class Stage>
void run_rows(const void* any, Int3 extent, int first_row, int end_row) {
  const Stage& stage = *static_cast<const Stage*>(any);
  const VectorWidth vectors = vector_width();
  int edge = 0;
  if constexpr (kHasReach<Stage>) edge = stage.reach();
  const bool is_scalar = vectors == VectorWidth::kNone || (kHasReach<Stage> && extent.x < kStageLanes + 2 * edge);
  for (int row = first_row; row < end_row; ++row) {
    const int y = row % extent.y, z = row / extent.y;
    if (is_scalar) {
      run_scalar(stage, 0, extent.x, y, z);
      continue;
    }
    if (edge > 0) run_scalar(stage, 0, edge, y, z);
    (vectors == VectorWidth::kAvx512 ? run_avx512<Stage> : run_avx2<Stage>)(stage, edge, extent.x - edge, y, z);
    if (edge > 0) run_scalar(stage, extent.x - edge, extent.x, y, z);
  }
}

}  // namespace volmatch::cpu
