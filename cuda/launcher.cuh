// The one door to the GPU. It cuts each kernel's blocks into launches that stay under a time limit, because a
// display watchdog kills a long launch and the desktop freezes well before that.
#pragma once

#include <exception>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "core/compute/executor.h"
#include "cuda/launch.cuh"
#include "cuda/launch_queue.cuh"

namespace volmatch::cuda {

/// What every card gives a block without being asked.
constexpr std::size_t kSharedBytes = 48 << 10;

class Launcher {
 public:
  Launcher(int device, double limit_ms);

  /// Short launches may still be queued here, so this sends them first. Ask anew for each use.
  cudaStream_t stream() noexcept;
  /// Sends them. It also throws what `stream` could not.
  void flush();
  int multiprocessors() const { return multiprocessors_; }
  double limit_ms() const { return limit_ms_; }
  std::size_t most_shared_bytes() const { return most_shared_bytes_; }
  LaunchRecord take_record() { return std::exchange(record_, {}); }

  /// The largest block, in whole warps, that the kernel's registers allow on this card.
  int most_threads(const void* kernel) { return facts_of(kernel).most_threads; }
  void launch(const void* kernel, std::span<const std::byte> parameters, const LaunchShape& shape);

 private:
  /// What is known of one kernel's speed on one kind of work.
  struct Pace {
    std::int64_t resident_blocks = 0;
    std::int64_t most_timed_blocks = 0;
    double ms_per_block = 0;
  };

  struct KernelFacts {
    int most_threads = 0;
    bool can_start_early = false;
    std::map<double, Pace> paces;  ///< By `LaunchShape::work`.
  };

  KernelFacts& facts_of(const void* kernel);
  std::int64_t next_batch(const Pace& pace) const;
  void enqueue(Launch launch, double expected_ms);

  double limit_ms_;
  int multiprocessors_ = 0;
  int most_shared_bytes_ = 0;
  Stream stream_ = make_stream();
  LaunchQueue queue_{stream_.get()};
  double queued_ms_ = 0;  ///< As expected.
  std::exception_ptr failure_;
  Event start_ = make_event();
  Event stop_ = make_event();
  std::unordered_map<const void*, KernelFacts> kernels_;
  LaunchRecord record_;
};

}  // namespace volmatch::cuda
