// Makes VM_STAGE compile a stage into a kernel of its own name, which is what a profiler shows.
#pragma once

#define VM_STAGE(Stage)                                                                                               \
  VM_DECLARE_STAGE(Stage);                                                                                            \
  namespace kernels {                                                                                                 \
  template <int Rows>                                                                                                 \
  __global__ void Stage(const __grid_constant__ cuda::ForEach<volmatch::Stage, Rows> job, std::int64_t first_block) { \
    job.run_thread(first_block);                                                                                      \
  }                                                                                                                   \
  }                                                                                                                   \
  const bool has_kernel_for_##Stage =                                                                                 \
      cuda::add_kernels<Stage, kernels::Stage<1>, kernels::Stage<cuda::rows_of_thread<Stage>()>>()

#include "core/compute/stage.h"
#include "cuda/for_each.cuh"

namespace volmatch::cuda {

template <class Stage>
constexpr int rows_of_thread() {
  if constexpr (requires { Stage::kGpuRows; }) {
    return Stage::kGpuRows;
  } else {
    return 1;
  }
}

template <class Stage, auto ByVoxel, auto ByRows>
bool add_kernels() {
  code_of<Stage>().launch_on_gpu = [](Launcher& launcher, const void* any, const StageRun& run) {
    // With fewer, a large card would run short of threads.
    constexpr std::int64_t kLeastVoxelsForRows = 300'000;
    const Stage& stage = *static_cast<const Stage*>(any);
    if (run.extent.y >= rows_of_thread<Stage>() && count(run.extent) >= kLeastVoxelsForRows) {
      for_each(launcher, ByRows, stage, run);
    } else {
      for_each(launcher, ByVoxel, stage, run);
    }
  };
  return true;
}

}  // namespace volmatch::cuda
