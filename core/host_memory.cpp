#include "core/host_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/available_memory.h"
#include "core/errors.h"

namespace volmatch {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

thread_local std::vector<HostMemory> kept;

}  // namespace

HostMemory::HostMemory(std::size_t bytes) : size_(bytes) {
  if (const auto same = std::ranges::find(kept, bytes, &HostMemory::size); same != kept.end()) {
    data_ = std::move(same->data_);
    kept.erase(same);
    return;
  }
  if (bytes >= kHugePage) kept.clear();
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : 64;
  const std::size_t rounded = (bytes / alignment + 1) * alignment;
  data_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, rounded)));
  if (!data_) throw DeviceError(fmt::format("out of host memory: {} more are needed", format_bytes(bytes)));
  if (alignment == kHugePage) madvise(data(), rounded, MADV_HUGEPAGE);
}

void HostMemory::Free::operator()(std::byte* data) const { std::free(data); }

void HostMemory::touch() const {
  tbb::parallel_for(std::size_t{0}, size(), kHugePage, [this](std::size_t first) {
    for (std::size_t at = first; at < std::min(first + kHugePage, size()); at += kPage) data()[at] = std::byte{};
  });
}

void keep_for_reuse(std::vector<HostMemory> blocks) {
  std::erase_if(blocks, [](const HostMemory& block) { return block.size() == 0; });
  kept = std::move(blocks);
}

void copy_in_parallel(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t kPiece = kHugePage / 4;
  tbb::parallel_for(std::size_t{0}, bytes, kPiece, [&](std::size_t first) {
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                std::min(kPiece, bytes - first));
  });
}

}  // namespace volmatch
