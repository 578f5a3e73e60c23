// Hands out blocks from one stretch of memory: the smallest gap between blocks that is large enough, or else
// what follows the last. That is quick, and leaves about a tenth unused.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <utility>

namespace volmatch {

class Arena {
 public:
  /// Of every block, counted from the first byte.
  static constexpr std::size_t kAlignment = 256;

  explicit Arena(std::span<std::byte> memory = {}) : memory_(memory) {}

  std::span<std::byte> memory() const { return memory_; }
  /// It may only grow while it is in use.
  void resize(std::size_t bytes) { memory_ = {memory_.data(), bytes}; }
  bool is_in_use() const { return !blocks_.empty(); }
  /// Up to the end of the last block.
  std::size_t used_bytes() const { return is_in_use() ? blocks_.rbegin()->second - memory_.data() : 0; }

  /// Null if no gap is large enough.
  std::byte* take(std::size_t bytes) {
    // An empty block needs an address of its own too.
    const std::size_t padded = (bytes / kAlignment + 1) * kAlignment;
    std::span<std::byte> best;
    for_each_gap([&](std::span<std::byte> gap) {
      const bool is_last = gap.data() + gap.size() == memory_.data() + memory_.size();
      if (gap.size() >= padded && (best.empty() || (!is_last && gap.size() < best.size()))) best = gap;
    });
    if (best.empty()) return nullptr;
    blocks_.emplace(best.data(), best.data() + padded);
    return best.data();
  }
  template <class Visit>
  void for_each_gap(const Visit& visit) const {
    std::byte* gap = memory_.data();
    for (const auto& [first, end] : blocks_) visit(std::span(std::exchange(gap, end), first));
    visit(std::span(gap, memory_.data() + memory_.size()));
  }
  /// False if the block is from elsewhere.
  bool give_back(void* block) { return blocks_.erase(static_cast<std::byte*>(block)) > 0; }

 private:
  std::span<std::byte> memory_;
  std::map<std::byte*, std::byte*> blocks_;
};

}  // namespace volmatch
