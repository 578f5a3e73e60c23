// Runs a stage with one thread for each voxel, or for a few.
#pragma once

#include "cuda/divisor.cuh"
#include "cuda/launcher.cuh"

namespace volmatch::cuda {

template <class Stage>
struct ForEach {
  Stage stage;
  Divisor width, bands;
  int height;
  unsigned threads;
};

/// A thread takes Rows voxels down y. The last band overlaps the one before it.
template <class Stage, int Rows = 1>
__global__ void for_each_kernel(const __grid_constant__ ForEach<Stage> job, std::int64_t first_block) {
  const unsigned index = (unsigned(first_block) + blockIdx.x) * blockDim.x + threadIdx.x;
  if (index >= job.threads) return;
  const unsigned band = job.width.divide(index);
  const unsigned z = job.bands.divide(band);
  const int y = lesser(int(band - z * job.bands.value) * Rows, job.height - Rows);
#pragma unroll
  for (int row = 0; row < Rows; ++row) job.stage(Int3{int(index - band * job.width.value), y + row, int(z)});
}

/// More than one row is for a stage that has `reach()`, and an extent that is at least so high.
template <int Rows = 1, class Stage>
void for_each(Launcher& launcher, Int3 extent, const Stage& stage, double work = 1) {
  const int block = launcher.threads_for(for_each_kernel<Stage, Rows>, 256);
  const Int3 threads = divide_up(extent, Int3{1, Rows, 1});
  const ForEach<Stage> job{stage, Divisor(threads.x), Divisor(threads.y), extent.y, unsigned(count(threads))};
  launcher.launch(for_each_kernel<Stage, Rows>, job, {divide_up<std::int64_t>(count(threads), block), block, 0, work});
}

void run_stage(Launcher& launcher, AnyStage stage, Int3 extent, double work);

}  // namespace volmatch::cuda
