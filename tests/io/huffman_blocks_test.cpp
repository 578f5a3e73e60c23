// zlib is the judge of the blocks.
#include "io/write/huffman_blocks.h"

#include <gtest/gtest.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace volmatch::io {
namespace {

/// Returns the packed size, having checked that the blocks unpack and leave the stream open on a byte boundary.
template <class T>
std::size_t round_trip(const std::vector<T>& values) {
  const std::span plain = std::as_bytes(std::span(values));
  std::vector<std::byte> buffer, unpacked(plain.size() + 1);
  const std::span blocks = huffman_blocks(plain, buffer);
  std::vector<std::byte> packed(blocks.begin(), blocks.end());
  for (const int of_final_block : {3, 0}) packed.push_back(std::byte(of_final_block));
  z_stream stream{};
  inflateInit2(&stream, -MAX_WBITS);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<Bytef*>(unpacked.data());
  stream.avail_out = unpacked.size();
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0);
  EXPECT_TRUE(std::ranges::equal(plain, std::span(unpacked).first(stream.total_out)));
  inflateEnd(&stream);
  return blocks.size();
}

std::vector<float> smooth_floats() {
  std::vector<float> values(100'000);
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = float(5 * std::sin(0.01 * double(at)));
  return values;
}

TEST(HuffmanBlocks, HoldNoiseOfAnyLength) {
  std::mt19937 random(1);
  for (const std::size_t size : {0, 1, 2, 3, 4, 5, 7, 8, 9, 65535, 65536, 65537, 200'003}) {
    std::vector<std::uint8_t> noise(size);
    std::ranges::generate(noise, std::ref(random));
    EXPECT_LT(round_trip(noise), size + size / 100 + 200);
  }
}

TEST(HuffmanBlocks, HoldRunsOfEveryLength) {
  std::vector<std::uint32_t> words;
  for (std::uint32_t length = 1; length < 300; ++length) words.insert(words.end(), length, ~0U - (length - 1) * 77);
  EXPECT_LT(round_trip(words), words.size() / 10);
}

/// Fibonacci's numbers make the deepest tree.
TEST(HuffmanBlocks, LimitTheLengthOfTheirCodes) {
  std::vector<std::uint8_t> bytes;
  for (int value = 0, count = 1, next = 2; value < 21; ++value, count = std::exchange(next, count + next))
    bytes.insert(bytes.end(), count, value);
  std::ranges::shuffle(bytes, std::mt19937(1));
  EXPECT_LT(round_trip(bytes), bytes.size() * 3 / 8);
}

TEST(HuffmanBlocks, MatchZlibOnFloats) {
  const std::vector<float> values = smooth_floats();
  std::vector<Bytef> packed(compressBound(4 * values.size()));
  uLong size = packed.size();
  compress2(packed.data(), &size, reinterpret_cast<const Bytef*>(values.data()), 4 * values.size(), Z_BEST_SPEED);
  EXPECT_LT(round_trip(values), size + size / 50);
}

TEST(HuffmanBlocks, LeaveRepeatsButNotRunsToASearch) {
  std::vector<float> values = smooth_floats();
  EXPECT_FALSE(has_repeats(std::as_bytes(std::span(values))));
  std::fill_n(values.begin(), 50'000, 1.0F);
  EXPECT_FALSE(has_repeats(std::as_bytes(std::span(values))));
  for (float& value : values) value = std::round(100 * value);
  EXPECT_TRUE(has_repeats(std::as_bytes(std::span(values))));
}

}  // namespace
}  // namespace volmatch::io
