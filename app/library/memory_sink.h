// Collects a result in a new volume.
#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "core/array_sink.h"
#include "core/compute/executor.h"

namespace volmatch {

/// Fills a volume whose pages are fresh. Their faults are taken while a GPU works.
class MemorySink final : public ArraySink {
 public:
  MemorySink(const Volume& volume, const Executor& executor)
      : ArraySink(volume.memory.data(), volume.type, volume.grid.size, volume.components), memory_(volume.memory) {
    // One thread nearly keeps up with a GPU. All of them would hold up the inputs, and it would wait for those.
    const std::size_t threads =
        executor.shares_host_memory() ? 0 : lesser<std::size_t>(1 + (memory_.size() >> 27), kMostThreads);
    for (std::size_t thread = 0; thread < threads; ++thread)
      apart_.enqueue(touching_.defer([this] { memory_.touch(touched_); }));
  }
  ~MemorySink() noexcept override { touched_ += memory_.size(), wait(); }

  void write(const Box& box, const std::function<void(void*)>& fill) override {
    if (touched_ < memory_.size())
      tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(), [this](int) { memory_.touch(touched_); });
    wait();
    ArraySink::write(box, fill);
  }

 private:
  static constexpr int kMostThreads = 4;

  void wait() {
    if (apart_.is_active()) apart_.execute([this] { touching_.wait(); });
  }

  const HostMemory& memory_;
  std::atomic<std::size_t> touched_ = 0;
  /// In the usual arena, a thread that waits for a short task might take up one of these.
  tbb::task_arena apart_{kMostThreads + 1};
  tbb::task_group touching_;
};

}  // namespace volmatch
