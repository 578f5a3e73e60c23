#include <algorithm>

#include "cuda/transfers.cuh"

namespace volmatch::cuda {
namespace {

/// Half of this carries 30% less a second, and twice this no more.
constexpr std::size_t kPiece = 16 << 20;

}  // namespace

Transfers::Transfers(cudaStream_t stream) : stream_(stream) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, 2 * kPiece), "pinning host memory");
  pinned_.reset(pinned);
}

std::byte* Transfers::buffer(std::size_t turn) const {
  return static_cast<std::byte*>(pinned_.get()) + turn % 2 * kPiece;
}

void Transfers::upload(void* to, std::size_t bytes, const Executor::PieceCopier& fill) {
  for (std::size_t first = 0; first < bytes; first += kPiece) {
    const std::size_t turn = uploads_++;
    const std::size_t size = std::min(kPiece, bytes - first);
    check(cudaEventSynchronize(carried_[turn % 2].get()), "copying to the GPU");
    fill(buffer(turn), first, size);
    check(cudaMemcpyAsync(static_cast<std::byte*>(to) + first, buffer(turn), size, cudaMemcpyHostToDevice, stream_),
          "copying to the GPU");
    check(cudaEventRecord(carried_[turn % 2].get(), stream_), "copying to the GPU");
  }
}

void Transfers::download(const void* from, std::size_t bytes, const Executor::PieceCopier& empty) {
  const auto size_of = [&](std::size_t turn) { return std::min(kPiece, bytes - turn * kPiece); };
  const auto request = [&](std::size_t turn) {
    if (turn * kPiece >= bytes) return;
    check(cudaMemcpyAsync(buffer(turn), static_cast<const std::byte*>(from) + turn * kPiece, size_of(turn),
                          cudaMemcpyDeviceToHost, stream_),
          "copying from the GPU");
    check(cudaEventRecord(carried_[turn % 2].get(), stream_), "copying from the GPU");
  };
  request(0);
  for (std::size_t turn = 0; turn * kPiece < bytes; ++turn) {
    request(turn + 1);
    check(cudaEventSynchronize(carried_[turn % 2].get()), "waiting for the GPU");
    empty(buffer(turn), turn * kPiece, size_of(turn));
  }
}

}  // namespace volmatch::cuda
