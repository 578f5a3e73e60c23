// How a kernel gets to the launcher. Every family of stages includes this, so it includes little.
#pragma once

#include <cstddef>
#include <cstdint>

namespace volmatch {
class Progress;
}

namespace volmatch::cuda {

class Launcher;

struct LaunchShape {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  /// Differs whenever the time that a block takes does. Speed is measured anew for each value.
  double work = 1;
  /// If set, every launch is timed and reported.
  const Progress* progress = nullptr;
  /// Whether the kernel begins with `wait_for_earlier_kernels`, and so may be started while the last one ends.
  bool starts_early = false;
  /// If it is known: about the most that a thread executes. A launch that this shows to be short needs no timing.
  double instructions = 0;
};

/// Programmatic dependent launch came with this architecture. It saves about two microseconds a launch.
constexpr int kEarlyStartArchitecture = 90;

__device__ __forceinline__ void wait_for_earlier_kernels() {
#ifdef __CUDA_ARCH__
  if constexpr (__CUDA_ARCH__ >= 10 * kEarlyStartArchitecture) asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The largest block, in whole warps and up to `wanted` threads, that the kernel's registers allow on this card.
int threads_for(Launcher& launcher, const void* kernel, int wanted);
template <class Parameters>
int threads_for(Launcher& launcher, void (*kernel)(Parameters, std::int64_t), int wanted) {
  return threads_for(launcher, reinterpret_cast<const void*>(kernel), wanted);
}

void launch(Launcher& launcher, const void* kernel, const void* parameters, std::size_t bytes,
            const LaunchShape& shape);
/// The kernel's last parameter is the index of the launch's first block.
template <class Parameters>
void launch(Launcher& launcher, void (*kernel)(Parameters, std::int64_t), const Parameters& parameters,
            const LaunchShape& shape) {
  launch(launcher, reinterpret_cast<const void*>(kernel), &parameters, sizeof(parameters), shape);
}

}  // namespace volmatch::cuda
