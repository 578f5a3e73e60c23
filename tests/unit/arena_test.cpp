#include "core/compute/arena.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace volmatch {
namespace {

TEST(Arena, BlocksNeverOverlapAndAllRoomComesBack) {
  std::vector<std::byte> memory(1 << 16);
  Arena arena(memory);
  std::mt19937 random(1);
  std::vector<std::span<std::byte>> blocks;
  int refusals = 0;
  for (int turn = 0; turn < 2000; ++turn) {
    const std::size_t bytes = random() % 3000;
    if (std::byte* block = arena.take(bytes)) {
      ASSERT_EQ((block - memory.data()) % Arena::kAlignment, 0);
      ASSERT_LE(block + bytes, memory.data() + memory.size());
      for (const auto other : blocks)
        ASSERT_TRUE(block + bytes <= other.data() || other.data() + other.size() <= block);
      blocks.emplace_back(block, bytes);
      continue;
    }
    ++refusals;
    std::ranges::shuffle(blocks, random);
    ASSERT_TRUE(arena.give_back(blocks.back().data()));
    blocks.pop_back();
  }
  EXPECT_GT(refusals, 100);
  EXPECT_FALSE(arena.give_back(&refusals));
  for (const auto block : blocks) ASSERT_TRUE(arena.give_back(block.data()));
  EXPECT_FALSE(arena.is_in_use());
  EXPECT_EQ(arena.take(memory.size() - 1), memory.data());
}

TEST(Arena, TakesTheTightestGapBeforeNewMemory) {
  constexpr std::size_t kUnit = Arena::kAlignment;
  std::vector<std::byte> memory(12 * kUnit);
  Arena arena(memory);
  std::vector<std::byte*> blocks;
  for (const std::size_t units : {5, 1, 3, 1}) blocks.push_back(arena.take(units * kUnit - 1));
  arena.give_back(blocks[0]), arena.give_back(blocks[2]);
  EXPECT_EQ(arena.take(2 * kUnit - 1), blocks[2]);
  EXPECT_EQ(arena.take(2 * kUnit - 1), blocks[0]);
  EXPECT_EQ(arena.used_bytes(), 10 * kUnit);
}

}  // namespace
}  // namespace volmatch
