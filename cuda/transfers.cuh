// Copies between ordinary host memory and the card, through a ring of pinned buffers: all cores fill or empty one
// while the bus carries the others. The driver's own staging uses one core.
#pragma once

#include <vector>

#include "core/compute/executor.h"
#include "cuda/check.cuh"

namespace volmatch::cuda {

class Transfers {
 public:
  explicit Transfers(cudaStream_t stream);

  void upload(void* to, std::size_t bytes, const Executor::PieceCopier& fill);
  void download(const void* from, std::size_t bytes, const Executor::PieceCopier& empty);

 private:
  /// Of the ring, when it is cut into pieces of this size.
  std::byte* buffer(std::size_t turn, std::size_t piece) const;
  cudaEvent_t carried(std::size_t turn, std::size_t piece) const;

  cudaStream_t stream_;
  Owned<void*, cudaFreeHost> pinned_;
  std::vector<Event> carried_;
  std::size_t uploads_ = 0;
};

}  // namespace volmatch::cuda
