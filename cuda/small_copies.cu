#include "cuda/for_each.cuh"
#include "cuda/small_copies.cuh"

namespace volmatch::cuda {
namespace {

constexpr std::size_t kPinnedBytes = 4 * SmallUploads::kMostBytes;

/// A thread writes 16 bytes: those of `from`, or if that is null the pattern.
struct WriteBytes {
  std::uint8_t* to;
  std::size_t bytes;
  const uint4* from;
  unsigned pattern;

  __device__ void operator()(Int3 at) const {
    const uint4 value = from != nullptr ? from[at.x] : uint4{pattern, pattern, pattern, pattern};
    const std::size_t first = sizeof(value) * at.x;
    if (first + sizeof(value) <= bytes && reinterpret_cast<std::uintptr_t>(to) % sizeof(value) == 0) {
      reinterpret_cast<uint4*>(to)[at.x] = value;
    } else {
      memcpy(to + first, &value, lesser(sizeof(value), bytes - first));
    }
  }
};

__global__ void write_bytes_kernel(const __grid_constant__ ForEach<WriteBytes> job, std::int64_t first_block) {
  job.run_thread(first_block);
}

void write_bytes(Launcher& launcher, const WriteBytes& job) {
  if (job.bytes == 0) return;
  // Reading the host's memory is far slower.
  for_each(launcher, write_bytes_kernel, {int(divide_up(job.bytes, sizeof(uint4))), 1, 1}, job,
           job.from != nullptr ? 50 : 1);
}

}  // namespace

void fill_bytes(Launcher& launcher, void* to, std::uint8_t value, std::size_t bytes) {
  // The driver fills faster, but ends the graph.
  constexpr std::size_t kLeastForDriver = 100 << 20;
  if (bytes >= kLeastForDriver) return check(cudaMemsetAsync(to, value, bytes, launcher.stream()), "clearing memory");
  write_bytes(launcher, {static_cast<std::uint8_t*>(to), bytes, nullptr, value * 0x01010101U});
}

SmallUploads::SmallUploads() {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, kPinnedBytes), "pinning host memory");
  pinned_.reset(pinned);
}

void SmallUploads::upload(Launcher& launcher, void* to, std::size_t bytes, const Executor::PieceCopier& fill) {
  if (used_ + bytes > kPinnedBytes) {
    check(cudaStreamSynchronize(launcher.stream()), "copying to the GPU");
    start_over();
  }
  std::byte* table = static_cast<std::byte*>(pinned_.get()) + used_;
  used_ += divide_up(bytes, sizeof(uint4)) * sizeof(uint4);
  fill(table, 0, bytes);
  write_bytes(launcher, {static_cast<std::uint8_t*>(to), bytes, reinterpret_cast<const uint4*>(table), 0});
}

}  // namespace volmatch::cuda
