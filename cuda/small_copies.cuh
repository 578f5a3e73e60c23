// Fills memory and moves small tables with kernels, which can join a graph and so need no launch of their own.
#pragma once

#include "cuda/launcher.cuh"

namespace volmatch::cuda {

void fill_bytes(Launcher& launcher, void* to, std::uint8_t value, std::size_t bytes);

/// The card reads and writes the tables in pinned host memory.
class SmallCopies {
 public:
  static constexpr std::size_t kMostBytes = 256 << 10;

  SmallCopies();
  void upload(Launcher& launcher, void* to, std::size_t bytes, const Executor::PieceCopier& fill);
  void download(Launcher& launcher, const void* from, std::size_t bytes, const Executor::PieceCopier& empty);

 private:
  std::byte* take(Launcher& launcher, std::size_t bytes);
  void wait(Launcher& launcher);

  Owned<void*, cudaFreeHost> pinned_;
  std::size_t used_ = 0;
};

}  // namespace volmatch::cuda
