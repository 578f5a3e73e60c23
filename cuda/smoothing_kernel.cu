// Several passes of smoothing in registers. A thread marches along z with a few rows, and shuffles reach along x.
//
// Repeating the faces before each pass is the same as mirroring the image once, so only the loads know of faces. The
// rows of all bands, slabs and channels are laid end to end with their halos, so that no width wastes lanes.
#include "core/compute/smoothing.h"
#include "cuda/divisor.cuh"
#include "cuda/launch.cuh"

namespace volmatch::cuda {
namespace {

constexpr int kRows = 4;

struct SmoothingPlan {
  Smooth job;
  Divisor columns, bands, slabs;  ///< Columns include the halo.
  int slices;                     ///< Of a slab.
  unsigned places;
};

__device__ int mirrored(int at, int size) {
  return clamped(at < 0 ? -1 - at : lesser(at, 2 * size - 1 - at), 0, size - 1);
}

/// Takes a slice with a halo for so many passes, and returns the finished one that lies as many slices before it.
template <int Passes>
struct Smoother {
  static constexpr int kIn = kRows + 2 * Passes;
  float before[kIn - 2] = {}, middle[kIn - 2] = {};
  Smoother<Passes - 1> next;

  __device__ __forceinline__ void advance(const float (&in)[kIn], float (&out)[kRows]) {
    float along_x[kIn], passed[kIn - 2];
#pragma unroll
    for (int row = 0; row < kIn; ++row)
      along_x[row] = Smooth::taps(__shfl_up_sync(~0U, in[row], 1), in[row], __shfl_down_sync(~0U, in[row], 1));
#pragma unroll
    for (int row = 0; row < kIn - 2; ++row) {
      const float after = Smooth::taps(along_x[row], along_x[row + 1], along_x[row + 2]);
      passed[row] = Smooth::taps(before[row], middle[row], after) * Smooth::kScale;
      before[row] = middle[row];
      middle[row] = after;
    }
    next.advance(passed, out);
  }
};

template <>
struct Smoother<0> {
  __device__ __forceinline__ void advance(const float (&in)[kRows], float (&out)[kRows]) {
#pragma unroll
    for (int row = 0; row < kRows; ++row) out[row] = in[row];
  }
};

template <int Passes>
__global__ void smoothing_kernel(const __grid_constant__ SmoothingPlan plan, std::int64_t first_block) {
  wait_for_earlier_kernels();
  constexpr int kIn = Smoother<Passes>::kIn;
  const int lane = threadIdx.x % 32;
  const unsigned first_place =
      ((unsigned(first_block) + blockIdx.x) * (blockDim.x / 32) + threadIdx.x / 32) * (32 - 2 * Passes);
  if (first_place >= plan.places) return;
  const unsigned place = lesser(first_place + lane, plan.places - 1);
  const unsigned band = plan.columns.divide(place), slab = plan.bands.divide(band), channel = plan.slabs.divide(slab);
  const Int3 first{int(place - band * plan.columns.value) - Passes, int(band - slab * plan.bands.value) * kRows,
                   int(slab - channel * plan.slabs.value) * plan.slices};
  const FloatsIn in = plan.job.in.plane(channel);
  const FloatsOut out = plan.job.out.plane(channel);
  const Int3 size = in.size;
  const bool writes = lane >= Passes && lane < 32 - Passes && unsigned(first.x) < unsigned(size.x);

  int offsets[kIn];
#pragma unroll
  for (int row = 0; row < kIn; ++row)
    offsets[row] = mirrored(first.y - Passes + row, size.y) * size.x + mirrored(first.x, size.x);
  float ahead[kIn];
  const auto fetch = [&](int z) {
    const float* slice = settled(&in({0, 0, mirrored(z, size.z)}));
#pragma unroll
    for (int row = 0; row < kIn; ++row) ahead[row] = load_input(slice[offsets[row]]);
  };
  fetch(first.z - Passes);
  Smoother<Passes> smoother;
  float values[kIn] = {};
#pragma unroll 2
  for (int step = -2 * Passes; step < plan.slices; ++step) {
    float unsmoothed[kRows], results[kRows];
#pragma unroll
    for (int row = 0; row < kRows; ++row) unsmoothed[row] = values[Passes + row];
#pragma unroll
    for (int row = 0; row < kIn; ++row) values[row] = ahead[row];
    const int z = first.z + step;
    if (step + 1 < plan.slices) fetch(z + Passes + 1);
    smoother.advance(values, results);
    if (!writes || step < 0 || z >= size.z) continue;
    if (Passes == 1 && plan.job.share != 1) {
#pragma unroll
      for (int row = 0; row < kRows; ++row) results[row] = plan.job.blended(unsmoothed[row], results[row]);
    }
    float* slice = settled(&out({0, 0, z}));
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (first.y + row < size.y) slice[offsets[Passes + row]] = results[row];
    }
  }
}

template <int Passes>
void launch(Launcher& launcher, const Smooth& job) {
  constexpr int kMostSlices = 16;
  // A large card holds about this many threads.
  constexpr std::int64_t kWantedThreads = 150'000;
  const Int3 size = job.in.size;
  const int columns = size.x + 2 * Passes, bands = divide_up(size.y, kRows);
  const std::int64_t in_slice = std::int64_t{columns} * bands * job.channels;
  const auto longest = int(clamped<std::int64_t>(in_slice * size.z / kWantedThreads, Passes, kMostSlices));
  const int slabs = divide_up(size.z, longest), slices = divide_up(size.z, slabs);
  const SmoothingPlan plan{job, Divisor(columns), Divisor(bands), Divisor(slabs), slices, unsigned(in_slice * slabs)};
  const int threads = threads_for(launcher, smoothing_kernel<Passes>, 128);
  const std::int64_t blocks = divide_up<std::int64_t>(plan.places, threads / 32 * (32 - 2 * Passes));
  cuda::launch(launcher, smoothing_kernel<Passes>, plan,
               {blocks, threads, 0, double(slices), nullptr, true, 200.0 * (slices + 2 * Passes)});
}

void launch_smoothing(Launcher& launcher, const void* any, const StageRun& /*run*/) {
  static_assert(Smooth::kMostPasses == 2);
  const Smooth& job = *static_cast<const Smooth*>(any);
  job.passes == 1 ? launch<1>(launcher, job) : launch<2>(launcher, job);
}

const bool has_kernel = (code_of<Smooth>().launch_on_gpu = launch_smoothing) != nullptr;

}  // namespace
}  // namespace volmatch::cuda
