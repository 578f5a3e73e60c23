#include "cuda/for_each.cuh"
#include "cuda/small_copies.cuh"

namespace volmatch::cuda {
namespace {

constexpr std::size_t kPinnedBytes = 4 * SmallCopies::kMostBytes;

/// A thread writes 16 bytes: those of `from`, or if that is null the pattern.
struct WriteBytes {
  std::uint8_t* to;
  std::size_t bytes;
  const std::uint8_t* from;
  unsigned pattern;

  __device__ void operator()(Int3 at) const {
    const std::size_t first = sizeof(uint4) * at.x, end = lesser(first + sizeof(uint4), bytes);
    if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | end) % sizeof(uint4) == 0) {
      reinterpret_cast<uint4*>(to)[at.x] =
          from != nullptr ? reinterpret_cast<const uint4*>(from)[at.x] : uint4{pattern, pattern, pattern, pattern};
      return;
    }
    for (std::size_t index = first; index < end; ++index)
      to[index] = from != nullptr ? from[index] : std::uint8_t(pattern);
  }
};

__global__ void write_bytes_kernel(const __grid_constant__ ForEach<WriteBytes> job, std::int64_t first_block) {
  job.run_thread(first_block);
}

void write_bytes(Launcher& launcher, const WriteBytes& job) {
  if (job.bytes == 0) return;
  // The host's memory is far slower.
  for_each(launcher, write_bytes_kernel, job,
           {{int(divide_up(job.bytes, sizeof(uint4))), 1, 1}, job.from != nullptr ? 50.0 : 1.0});
}

}  // namespace

void fill_bytes(Launcher& launcher, void* to, std::uint8_t value, std::size_t bytes) {
  // The driver fills faster, but ends the graph.
  constexpr std::size_t kLeastForDriver = 100 << 20;
  if (bytes >= kLeastForDriver) return check(cudaMemsetAsync(to, value, bytes, launcher.stream()), "clearing memory");
  write_bytes(launcher, {static_cast<std::uint8_t*>(to), bytes, nullptr, value * 0x01010101U});
}

SmallCopies::SmallCopies() {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, kPinnedBytes), "pinning host memory");
  pinned_.reset(pinned);
}

void SmallCopies::upload(Launcher& launcher, void* to, std::size_t bytes, const Executor::PieceCopier& fill) {
  std::byte* table = take(launcher, bytes);
  fill(table, 0, bytes);
  write_bytes(launcher, {static_cast<std::uint8_t*>(to), bytes, reinterpret_cast<const std::uint8_t*>(table), 0});
}

void SmallCopies::download(Launcher& launcher, const void* from, std::size_t bytes,
                           const Executor::PieceCopier& empty) {
  if (bytes == 0) return;
  std::byte* table = take(launcher, bytes);
  write_bytes(launcher, {reinterpret_cast<std::uint8_t*>(table), bytes, static_cast<const std::uint8_t*>(from), 0});
  wait(launcher);
  empty(table, 0, bytes);
}

std::byte* SmallCopies::take(Launcher& launcher, std::size_t bytes) {
  if (used_ + bytes > kPinnedBytes) wait(launcher);
  return static_cast<std::byte*>(pinned_.get()) +
         std::exchange(used_, used_ + divide_up(bytes, sizeof(uint4)) * sizeof(uint4));
}

void SmallCopies::wait(Launcher& launcher) {
  launcher.flush();
  check(cudaStreamSynchronize(launcher.stream()), "waiting for the GPU");
  used_ = 0;
}

}  // namespace volmatch::cuda
