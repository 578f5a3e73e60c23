#include "core/host_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <tbb/parallel_for.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

HostMemory::HostMemory(std::size_t bytes) : size_(bytes), capacity_(bytes) {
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

HostMemory HostMemory::borrowing(const void* data, std::size_t bytes) {
  HostMemory memory;
  memory.data_ = {static_cast<std::byte*>(const_cast<void*>(data)), Free{.is_borrowed = true}};
  memory.size_ = bytes;
  return memory;
}

void HostMemory::resize(std::size_t bytes) {
  if (!data_ || bytes > capacity_) *this = {}, *this = HostMemory(bytes);
  size_ = bytes;
}

void HostMemory::Free::operator()(std::byte* data) const {
  if (!is_borrowed) std::free(data);
}

void HostMemory::touch(std::atomic<std::size_t>& next) const {
  for (std::size_t first = next.fetch_add(kHugePage); first < size(); first = next.fetch_add(kHugePage)) {
    for (std::size_t at = first; at < std::min(first + kHugePage, size()); at += kPage) data()[at] = std::byte{};
  }
}

void keep_for_reuse(std::vector<HostMemory> blocks) {
  std::erase_if(blocks, [](const HostMemory& block) { return block.size() == 0; });
  kept = std::move(blocks);
}

void drop_pages(std::span<std::byte> unused) {
  void* first = unused.data();
  std::size_t bytes = unused.size();
  if (std::align(kHugePage, kHugePage, first, bytes) != nullptr)
    madvise(first, bytes / kHugePage * kHugePage, MADV_DONTNEED);
}

void copy_stretch(std::byte* to, const std::byte* from, std::size_t bytes, [[maybe_unused]] std::size_t whole_bytes) {
  std::size_t done = 0;
#ifdef __SSE2__
  if (constexpr std::size_t kLine = 64; whole_bytes >= kHugePage && bytes >= kPage) {
    done = -reinterpret_cast<std::uintptr_t>(to) % kLine;
    std::memcpy(to, from, done);
    for (; done + kLine <= bytes; done += kLine) {
      _mm_prefetch(from + std::min(done + kPage / 2, bytes), _MM_HINT_T1);
      for (std::size_t at = done; at < done + kLine; at += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
      }
    }
    _mm_sfence();
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

void copy_in_parallel(void* to, const void* from, std::size_t bytes) {
  tbb::parallel_for(std::size_t{0}, bytes, kCopyTask, [&](std::size_t first) {
    copy_stretch(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                 std::min(kCopyTask, bytes - first), bytes);
  });
}

}  // namespace volmatch
