#include <algorithm>

#include "cuda/transfers.cuh"

namespace volmatch::cuda {
namespace {

/// On an H100 with 16 cores, uploads carry 41 GB/s and downloads 48. Half or twice these pieces carry less.
constexpr std::size_t kUploadPiece = 8 << 20, kDownloadPiece = 4 << 20;
constexpr std::size_t kRing = 32 << 20;

}  // namespace

Transfers::Transfers(cudaStream_t stream) : stream_(stream), carried_(kRing / kDownloadPiece) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, kRing), "pinning host memory");
  pinned_.reset(pinned);
  for (Event& event : carried_) event = make_event(cudaEventDisableTiming);
}

std::byte* Transfers::buffer(std::size_t turn, std::size_t piece) const {
  return static_cast<std::byte*>(pinned_.get()) + turn * piece % kRing;
}

cudaEvent_t Transfers::carried(std::size_t turn, std::size_t piece) const {
  return carried_[turn % (kRing / piece)].get();
}

void Transfers::upload(void* to, std::size_t bytes, const Executor::PieceCopier& fill) {
  for (std::size_t first = 0; first < bytes; first += kUploadPiece) {
    const std::size_t turn = uploads_++, size = std::min(kUploadPiece, bytes - first);
    std::byte* const piece = buffer(turn, kUploadPiece);
    check(cudaEventSynchronize(carried(turn, kUploadPiece)), "copying to the GPU");
    fill(piece, first, size);
    check(cudaMemcpyAsync(static_cast<std::byte*>(to) + first, piece, size, cudaMemcpyHostToDevice, stream_),
          "copying to the GPU");
    check(cudaEventRecord(carried(turn, kUploadPiece), stream_), "copying to the GPU");
  }
}

void Transfers::download(const void* from, std::size_t bytes, const Executor::PieceCopier& empty) {
  const std::size_t turns = divide_up(bytes, kDownloadPiece);
  const auto size_of = [&](std::size_t turn) { return std::min(kDownloadPiece, bytes - turn * kDownloadPiece); };
  for (std::size_t turn = 0, asked = 0; turn < turns; ++turn) {
    for (; asked < std::min(turns, turn + kRing / kDownloadPiece); ++asked) {
      check(cudaMemcpyAsync(buffer(asked, kDownloadPiece), static_cast<const std::byte*>(from) + asked * kDownloadPiece,
                            size_of(asked), cudaMemcpyDeviceToHost, stream_),
            "copying from the GPU");
      check(cudaEventRecord(carried(asked, kDownloadPiece), stream_), "copying from the GPU");
    }
    check(cudaEventSynchronize(carried(turn, kDownloadPiece)), "waiting for the GPU");
    empty(buffer(turn, kDownloadPiece), turn * kDownloadPiece, size_of(turn));
  }
}

}  // namespace volmatch::cuda
