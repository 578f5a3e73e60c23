#include "core/compute/executor.h"

#include "core/host_memory.h"

namespace volmatch {

void Executor::upload(void* to, const void* host, std::size_t bytes) {
  upload_pieces(to, bytes, [&](std::byte* piece, std::size_t first, std::size_t size) {
    copy_in_parallel(piece, static_cast<const std::byte*>(host) + first, size);
  });
}

void Executor::download(void* host, const void* from, std::size_t bytes) {
  download_pieces(from, bytes, [&](const std::byte* piece, std::size_t first, std::size_t size) {
    copy_in_parallel(static_cast<std::byte*>(host) + first, piece, size);
  });
}

void Executor::upload(void* to, const ArrayRef& host) {
  upload_pieces(to, host.bytes(), std::bind_front(&ArrayRef::gather, host));
}

void Executor::download(const ArrayRef& host, const void* from) {
  download_pieces(from, host.bytes(), std::bind_front(&ArrayRef::scatter, host));
}

}  // namespace volmatch
