// Runs any stage row by row, in loops that the compiler vectorises for each instruction set.
#include <tbb/parallel_for.h>

#include "core/cpu/kernels.h"
#include "core/stages/all_stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/run_stage.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifdef __clang__
#define VM_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define VM_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

#ifndef VOLMATCH_RUN_EDGE_VOXEL  // Highway reads this file once for each instruction set.
#define VOLMATCH_RUN_EDGE_VOXEL
namespace volmatch::cpu {

/// Clamped reads gain nothing from vectors, so all instruction sets share this.
template <class Stage>
HWY_NOINLINE HWY_FLATTEN void run_edge_voxel(const Stage& stage, Int3 at) {
  stage(at);
}

}  // namespace volmatch::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace volmatch::cpu::HWY_NAMESPACE {

constexpr int kChunk = 16;
constexpr bool kHasVectors = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

template <class Stage>
HWY_NOINLINE HWY_FLATTEN void run_voxels(const Stage& shared, int width, int y, int z) {
  const Stage stage = shared;  // No store can alias a local copy.
  VM_INDEPENDENT_ITERATIONS
  for (int x = 0; x < width; ++x) stage(Int3{x, y, z});
}

/// The last chunk overlaps the one before it, which costs less than a scalar remainder.
template <class Stage>
HWY_NOINLINE HWY_FLATTEN void run_inner_voxels(const Stage& shared, int first, int end, int y, int z) {
  const Stage stage = shared;
  for (; first < end; first += kChunk) {
    const int start = lesser(first, end - kChunk);
    VM_INDEPENDENT_ITERATIONS
    _Pragma("GCC unroll 1") for (int lane = 0; lane < kChunk; ++lane) stage(InnerVoxel{{start + lane, y, z}});
  }
}

template <class Stage>
void run_row(const Stage& stage, int width, int y, int z) {
  if constexpr (requires { stage.reach(); }) {
    const bool has_inner = kHasVectors && width >= kChunk + 2 * stage.reach();
    const int edge = has_inner ? stage.reach() : width;
    for (int x = 0; x < edge; ++x) run_edge_voxel(stage, {x, y, z});
    if (!has_inner) return;
    if constexpr (kHasVectors) run_inner_voxels(stage, edge, width - edge, y, z);
    for (int x = width - edge; x < width; ++x) run_edge_voxel(stage, {x, y, z});
  } else {
    run_voxels(stage, width, y, z);
  }
}

void run_rows(AnyStage any, Int3 extent, int first, int end) {
  std::visit(
      [&](const auto* stage) {
        for (int row = first; row < end; ++row) run_row(*stage, extent.x, row % extent.y, row / extent.y);
      },
      any);
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace volmatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volmatch::cpu {

HWY_EXPORT(run_rows);
HWY_EXPORT(target_name);

void run_stage(AnyStage stage, Int3 extent, double work) {
  constexpr double kLeastWorkOfTask = 2048;
  const auto grain = std::size_t(std::ceil(kLeastWorkOfTask / (work * extent.x)));
  tbb::parallel_for(tbb::blocked_range<int>(0, extent.y * extent.z, grain), [&](const auto& rows) {
    HWY_DYNAMIC_DISPATCH(run_rows)(stage, extent, rows.begin(), rows.end());
  });
}

const char* instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace volmatch::cpu
#endif
