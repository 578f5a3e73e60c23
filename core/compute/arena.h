// Hands out blocks from one stretch of memory: the first gap that is large enough. That is quick, and a loop gets the
// same addresses in each turn.
#pragma once

#include <cstddef>
#include <map>
#include <span>

namespace volmatch {

class Arena {
 public:
  /// Of every block, counted from the first byte.
  static constexpr std::size_t kAlignment = 256;

  explicit Arena(std::span<std::byte> memory = {}) : memory_(memory) {}

  std::span<std::byte> memory() const { return memory_; }
  bool is_in_use() const { return !blocks_.empty(); }

  /// Null if no gap is large enough.
  std::byte* take(std::size_t bytes) {
    // An empty block needs an address of its own too.
    const std::size_t padded = (bytes / kAlignment + 1) * kAlignment;
    std::byte* gap = memory_.data();
    for (const auto& [first, end] : blocks_) {
      if (std::size_t(first - gap) >= padded) break;
      gap = end;
    }
    if (std::size_t(gap - memory_.data()) + padded > memory_.size()) return nullptr;
    blocks_.emplace(gap, gap + padded);
    return gap;
  }
  /// False if the block is from elsewhere.
  bool give_back(void* block) { return blocks_.erase(static_cast<std::byte*>(block)) > 0; }

 private:
  std::span<std::byte> memory_;
  std::map<std::byte*, std::byte*> blocks_;
};

}  // namespace volmatch
