// Copies between ordinary host memory and the card, through two pinned buffers: all cores fill or empty one while
// the bus carries the other. The driver's own staging uses one core.
#pragma once

#include <array>

#include "core/compute/executor.h"
#include "cuda/check.cuh"

namespace volmatch::cuda {

class Transfers {
 public:
  explicit Transfers(cudaStream_t stream);

  void upload(void* to, std::size_t bytes, const Executor::PieceCopier& fill);
  void download(const void* from, std::size_t bytes, const Executor::PieceCopier& empty);

 private:
  std::byte* buffer(std::size_t turn) const;

  cudaStream_t stream_;
  Owned<void*, cudaFreeHost> pinned_;
  std::array<Event, 2> carried_{make_event(cudaEventDisableTiming), make_event(cudaEventDisableTiming)};
  std::size_t uploads_ = 0;
};

}  // namespace volmatch::cuda
