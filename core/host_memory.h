// Large blocks of host memory.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace volmatch {

/// Uninitialised bytes on huge pages where the system has them: page faults would otherwise outlast the GPU's work.
class HostMemory {
 public:
  HostMemory() = default;
  /// Throws DeviceError if the system refuses.
  explicit HostMemory(std::size_t bytes);

  std::byte* data() const { return data_.get(); }
  std::size_t size() const { return data_ ? size_ : 0; }
  /// Takes the page faults now, on all cores. The contents are undefined afterwards.
  void touch() const;

 private:
  struct Free {
    void operator()(std::byte* data) const;
  };
  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0;
};

/// Keeps `blocks` for this thread's next requests of just these sizes, which then cost no page faults and leave no
/// holes in the heap. A large request of another size frees them.
void keep_for_reuse(std::vector<HostMemory> blocks);

void copy_in_parallel(void* to, const void* from, std::size_t bytes);

}  // namespace volmatch
