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

#ifdef __x86_64__
#define VM_TARGET(features) target(features)
#else
#define VM_TARGET(features)
#endif
#define VM_FOR_AVX2 __attribute__((flatten, VM_TARGET("avx2,bmi,bmi2")))
#define VM_FOR_AVX512 __attribute__((flatten, VM_TARGET("avx2,bmi,bmi2,avx512f,avx512vl,avx512dq,avx512bw")))

namespace volmatch::cpu {

template <class Stage>
constexpr bool kHasReach = requires(Stage stage) {
  stage.reach();
};

template <class Stage>
constexpr int lanes_of() {
  if constexpr (requires { Stage::kCpuLanes; }) {
    return Stage::kCpuLanes;
  } else {
    return kStageLanes;
  }
}

/// The voxels `first` to `end` of a row. If the stage has a reach, they are inner voxels, and so is a chunk up to
/// `end`.
template <class Stage, int Lanes = lanes_of<Stage>()>
VM_INLINE void run_voxels(const Stage& shared, int first, int end, int y, int z) {
  const Stage stage = shared;  // No store can alias a local copy.
  if constexpr (kHasReach<Stage>) {
    // The last chunk overlaps the one before it, which costs less than a scalar remainder.
    for (; first < end; first += Lanes) {
      const int start = lesser(first, end - Lanes);
      if constexpr (requires { stage.prefetch(Int3{}); }) stage.prefetch({start, y + 1, z});
      if constexpr (requires { stage.template run<Lanes>(Int3{}); }) {
        stage.template run<Lanes>({start, y, z});
      } else {
        VM_INDEPENDENT_ITERATIONS
        VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) stage(InnerVoxel{{start + lane, y, z}});
      }
    }
  } else {
    VM_INDEPENDENT_ITERATIONS
    for (int x = first; x < end; ++x) stage(Int3{x, y, z});
  }
}

/// The first or the last chunk of a row.
template <int Lanes, class Stage>
VM_INLINE void run_end(const Stage& shared, int start, int y, int z) {
  const Stage stage = shared;
  VM_INDEPENDENT_ITERATIONS
  VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) stage(EndVoxel{{start + lane, y, z}, start == 0});
}

template <class Stage>
VM_FOR_AVX2 void run_avx2(const Stage& stage, int first, int end, int y, int z) {
  run_voxels(stage, first, end, y, z);
}
template <class Stage>
VM_FOR_AVX512 void run_avx512(const Stage& stage, int first, int end, int y, int z) {
  run_voxels(stage, first, end, y, z);
}
template <class Stage>
VM_FOR_AVX2 void run_short(const Stage& stage, int first, int end, int y, int z) {
  run_voxels<Stage, kStageLanes / 2>(stage, first, end, y, z);
}
template <class Stage>
VM_FOR_AVX2 void run_end_avx2(const Stage& stage, int first, int /*end*/, int y, int z) {
  run_end<kStageLanes / 2>(stage, first, y, z);
}
template <class Stage>
VM_FOR_AVX512 void run_end_avx512(const Stage& stage, int first, int /*end*/, int y, int z) {
  run_end<kStageLanes>(stage, first, y, z);
}

/// Clamped reads gain nothing from vectors, so all instruction sets share this.
template <class Stage>
__attribute__((flatten, noinline)) void run_scalar(const Stage& stage, int first, int end, int y, int z) {
  for (int x = first; x < end; ++x) stage(Int3{x, y, z});
}

/// How the rows of one width are cut: so many voxels at each end, and the inner ones between them.
template <class Stage>
struct RowPlan {
  using Part = void (*)(const Stage&, int first, int end, int y, int z);
  Part ends = run_scalar<Stage>, inner = run_scalar<Stage>;
  int first_voxels = 0, last_voxels = 0, inner_end;

  RowPlan(const Stage& stage, int width) : inner_end(width) {
    const VectorWidth vectors = vector_width();
    if (vectors == VectorWidth::kNone) return;
    const bool is_wide = vectors == VectorWidth::kAvx512;
    int reach = 0;
    if constexpr (kHasReach<Stage>) reach = stage.reach();
    int tail = reach;
    if constexpr (requires { stage.scalar_tail(); }) tail += stage.scalar_tail();
    const auto use = [&](Part part) {
      inner = part, first_voxels = reach, last_voxels = tail, inner_end = width - tail;
    };
    const bool fits_inner_chunk = !kHasReach<Stage> || width >= lanes_of<Stage>() + reach + tail;
    if (fits_inner_chunk) use(is_wide ? run_avx512<Stage> : run_avx2<Stage>);
    if constexpr (requires { requires Stage::kTakesShortRows; }) {
      if (!fits_inner_chunk && width >= kStageLanes / 2 + reach + tail) use(run_short<Stage>);
    }
    if constexpr (requires { requires Stage::kVectorisesEnds; }) {
      static_assert(Stage::reach() <= kStageLanes / 2);
      const int lanes = is_wide && width >= kStageLanes + reach ? kStageLanes : kStageLanes / 2;
      // No chunk may reach both ends.
      if (width < lanes + reach || (width > 2 * lanes && !fits_inner_chunk)) return;
      ends = lanes == kStageLanes ? run_end_avx512<Stage> : run_end_avx2<Stage>;
      first_voxels = last_voxels = lanes;
      inner_end = width > 2 * lanes ? greater(width - lanes, reach + kStageLanes) : 0;
    }
  }
};

template <class Stage>
void run_rows(const void* any, Int3 extent, int first_row, int end_row) {
  const Stage& stage = *static_cast<const Stage*>(any);
  const RowPlan plan(stage, extent.x);
  for (int row = first_row; row < end_row; ++row) {
    const int y = row % extent.y, z = row / extent.y;
    if (plan.first_voxels > 0) plan.ends(stage, 0, plan.first_voxels, y, z);
    plan.inner(stage, plan.first_voxels, plan.inner_end, y, z);
    if (plan.last_voxels > 0) plan.ends(stage, extent.x - plan.last_voxels, extent.x, y, z);
  }
}

}  // namespace volmatch::cpu
