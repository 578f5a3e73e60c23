// Large blocks of host memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace volmatch {

/// Uninitialised bytes on huge pages where the system has them: page faults would otherwise outlast the GPU's work.
class HostMemory {
 public:
  HostMemory() = default;
  /// Throws DeviceError if the system refuses.
  explicit HostMemory(std::size_t bytes);
  /// Bytes that belong to someone else, and must outlive it.
  static HostMemory borrowing(const void* data, std::size_t bytes);

  std::byte* data() const { return data_.get(); }
  std::size_t size() const { return data_ ? size_ : 0; }
  /// The contents are undefined afterwards. It keeps its pages if they are enough, since fresh ones are slow.
  void resize(std::size_t bytes);
  /// Takes the page faults now, from the offset `next` on, and leaves the contents undefined. Threads that share `next`
  /// share the work.
  void touch(std::atomic<std::size_t>& next) const;

 private:
  struct Free {
    bool is_borrowed;
    void operator()(std::byte* data) const;
  };
  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0, capacity_ = 0;
};

/// Keeps `blocks` for this thread's next requests of just these sizes, which then cost no page faults and leave no
/// holes in the heap. A large request of another size frees them.
void keep_for_reuse(std::vector<HostMemory> blocks);

/// Gives the huge pages within `unused` back to the system. They stay usable.
void drop_pages(std::span<std::byte> unused);

/// What one thread copies at a time.
constexpr std::size_t kCopyTask = 128 << 10;
/// One stretch of a copy of `whole_bytes`. A long copy bypasses the cache, which makes it a third faster to or from a
/// buffer that a GPU uses.
void copy_stretch(std::byte* to, const std::byte* from, std::size_t bytes, std::size_t whole_bytes);
void copy_in_parallel(void* to, const void* from, std::size_t bytes);

}  // namespace volmatch
