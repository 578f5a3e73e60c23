// Fills memory and uploads small tables with kernels, which can join a graph and need no wait.
#pragma once

#include "cuda/launcher.cuh"

namespace volmatch::cuda {

void fill_bytes(Launcher& launcher, void* to, std::uint8_t value, std::size_t bytes);

/// The card reads the tables from pinned host memory.
class SmallUploads {
 public:
  static constexpr std::size_t kMostBytes = 256 << 10;

  SmallUploads();
  void upload(Launcher& launcher, void* to, std::size_t bytes, const Executor::PieceCopier& fill);
  /// Call it when the card has done all that it was given.
  void start_over() { used_ = 0; }

 private:
  Owned<void*, cudaFreeHost> pinned_;
  std::size_t used_ = 0;
};

}  // namespace volmatch::cuda
