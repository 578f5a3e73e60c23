// Runs a stage with one thread a voxel.
#pragma once

#include "cuda/divisor.cuh"
#include "cuda/launcher.cuh"

namespace volmatch::cuda {

template <class Stage>
struct ForEach {
  Stage stage;
  Divisor width, height;
  unsigned voxels;
};

template <class Stage>
__global__ void for_each_kernel(const __grid_constant__ ForEach<Stage> job, std::int64_t first_block) {
  const unsigned index = (unsigned(first_block) + blockIdx.x) * blockDim.x + threadIdx.x;
  if (index >= job.voxels) return;
  const unsigned row = job.width.divide(index);
  const unsigned z = job.height.divide(row);
  job.stage(Int3{int(index - row * job.width.value), int(row - z * job.height.value), int(z)});
}

template <class Stage>
void for_each(Launcher& launcher, Int3 extent, const Stage& stage, double work = 1,
              const Progress* progress = nullptr) {
  const int threads = launcher.threads_for(for_each_kernel<Stage>, 256);
  const ForEach<Stage> job{stage, Divisor(extent.x), Divisor(extent.y), unsigned(count(extent))};
  launcher.launch(for_each_kernel<Stage>, job,
                  {divide_up<std::int64_t>(count(extent), threads), threads, 0, work, progress});
}

void run_stage(Launcher& launcher, AnyStage stage, Int3 extent, double work);

}  // namespace volmatch::cuda
