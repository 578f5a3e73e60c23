// One range of the GPU's addresses, which takes memory only as far as it is used. Most jobs need far less than they
// may.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <vector>

namespace volmatch::cuda {

class GrowingMemory {
 public:
  /// `data` is null if the device cannot do this.
  GrowingMemory(int device, std::size_t most_bytes);
  GrowingMemory(GrowingMemory&&) = delete;
  ~GrowingMemory();

  std::byte* data() const { return reinterpret_cast<std::byte*>(first_); }
  /// Makes at least the first `bytes` usable.
  void grow_to(std::size_t bytes);
  /// The GPU must be done with it.
  void clear() noexcept;

 private:
  CUmemAllocationProp properties_{};
  CUdeviceptr first_ = 0;
  std::size_t page_ = 0, range_ = 0;
  std::vector<std::size_t> ends_{0};  ///< Of the pieces.
};

}  // namespace volmatch::cuda
