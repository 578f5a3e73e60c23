// Runs a function object with one thread for each voxel or for a few, or with a warp for each.
#pragma once

#include "core/compute/stage.h"
#include "cuda/divisor.cuh"
#include "cuda/launch.cuh"

namespace volmatch::cuda {

/// For one unit of a stage's work. Most take a tenth of this, and the launcher leaves room for twenty times as much.
constexpr double kMostStageInstructions = 1000;

template <class Stage>
concept ByTeam = Stage::kByTeam;

/// A thread takes Rows voxels down y. The last band overlaps the one before it.
template <class Stage, int Rows = 1>
struct ForEach {
  static constexpr int kThreads = ByTeam<Stage> ? 32 : 1;  ///< Of a task.
  Stage stage;
  Divisor width, bands;
  int height, first_slice;
  unsigned tasks;

  __device__ __forceinline__ void run_thread(std::int64_t first_block) const {
    wait_for_earlier_kernels();
    const unsigned index = (unsigned(first_block) + blockIdx.x) * (blockDim.x / kThreads) + threadIdx.x / kThreads;
    if (index >= tasks) return;
    const unsigned band = width.divide(index);
    const unsigned z = bands.divide(band);
    const int y = lesser(int(band - z * bands.value) * Rows, height - Rows);
#pragma unroll
    for (int row = 0; row < Rows; ++row) stage(Int3{int(index - band * width.value), y + row, first_slice + int(z)});
  }
};

/// More than one row is for a stage that has `reach()`, and an extent that is at least so high.
template <class Stage, int Rows>
void for_each(Launcher& launcher, void (*kernel)(ForEach<Stage, Rows>, std::int64_t), const Stage& stage,
              const StageRun& run) {
  // Blocks of 256 leave the registers of a heavy stage partly unused, which costs it up to a fifth.
  const int block = threads_for(launcher, kernel, 128);
  const Int3 tasks = divide_up(run.extent, Int3{1, Rows, 1});
  const ForEach<Stage, Rows> job{stage,        Divisor(tasks.x), Divisor(tasks.y),
                                 run.extent.y, run.first_slice,  unsigned(count(tasks))};
  const auto blocks = divide_up<std::int64_t>(count(tasks), block / job.kThreads);
  cuda::launch(launcher, kernel, job,
               {blocks, block, 0, run.work, nullptr, true, kMostStageInstructions * run.work * Rows});
}

}  // namespace volmatch::cuda
