// Runs a function object with one thread for each voxel, or for a few.
#pragma once

#include "cuda/divisor.cuh"
#include "cuda/launcher.cuh"

namespace volmatch::cuda {

/// A thread takes Rows voxels down y. The last band overlaps the one before it.
template <class Stage, int Rows = 1>
struct ForEach {
  Stage stage;
  Divisor width, bands;
  int height;
  unsigned threads;

  __device__ __forceinline__ void run_thread(std::int64_t first_block) const {
    wait_for_earlier_kernels();
    const unsigned index = (unsigned(first_block) + blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= threads) return;
    const unsigned band = width.divide(index);
    const unsigned z = bands.divide(band);
    const int y = lesser(int(band - z * bands.value) * Rows, height - Rows);
#pragma unroll
    for (int row = 0; row < Rows; ++row) stage(Int3{int(index - band * width.value), y + row, int(z)});
  }
};

/// More than one row is for a stage that has `reach()`, and an extent that is at least so high.
template <class Stage, int Rows>
void for_each(Launcher& launcher, void (*kernel)(ForEach<Stage, Rows>, std::int64_t), Int3 extent, const Stage& stage,
              double work = 1) {
  const int block = launcher.threads_for(kernel, 256);
  const Int3 threads = divide_up(extent, Int3{1, Rows, 1});
  const ForEach<Stage, Rows> job{stage, Divisor(threads.x), Divisor(threads.y), extent.y, unsigned(count(threads))};
  launcher.launch(kernel, job, {divide_up<std::int64_t>(count(threads), block), block, 0, work, nullptr, true});
}

}  // namespace volmatch::cuda
