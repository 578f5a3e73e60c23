// Lets stages read borrowed arrays, wherever those lie.
#pragma once

#include <tbb/task_arena.h>

#include <mutex>

#include "core/compute/image.h"

namespace volmatch {

/// The executor in whose memory some arrays lie.
class ArrayHolder {
 public:
  /// Comes before any of them is read.
  void set_executor(Executor& executor) { executor_ = &executor; }

  /// Calls `work` with the executor that holds `array`, which is null for the host. Threads take turns at it.
  template <class Work>
  static void work_at(const ArrayRef& array, const Work& work) {
    if (array.holder == nullptr) return work(nullptr);
    const std::lock_guard turn(array.holder->mutex_);
    // While it waits for its own tasks, this thread must take up none that waits for a turn.
    tbb::this_task_arena::isolate([&] { work(array.holder->executor_); });
  }

 private:
  Executor* executor_ = nullptr;
  std::mutex mutex_;
};

/// An array where the stages of an executor can read it. It is copied only from the host to a GPU.
class ReachableArray {
 public:
  /// `executor` is null for the host. If `array` has a holder, it must be that one's.
  ReachableArray(Executor* executor, const ArrayRef& array) : voxels_(array) {
    if (executor == nullptr || executor->shares_host_memory() || array.holder != nullptr) return;
    copy_ = Image<std::byte>(*executor, array.size, size_of(array.type));
    executor->upload(copy_.data(), array);
    voxels_ = ArrayRef::packed(copy_.data(), array.type, array.size);
  }

  const ArrayRef& voxels() const { return voxels_; }

 private:
  ArrayRef voxels_;
  Image<std::byte> copy_;
};

}  // namespace volmatch
