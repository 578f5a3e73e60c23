#include "io/write/huffman_blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace volmatch::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int kWordBytes = 4;
/// Each block has its own code. Shorter ones follow the values more closely, but spend more on stating it.
constexpr std::size_t kBlockBytes = 64 << 10;
/// A block's header and end, the empty block that may follow, and the writer's room.
constexpr std::size_t kMostFrameBytes = 256;
/// The alphabet: 256 bytes, the end of a block, and the lengths of runs.
constexpr int kEndOfBlock = 256, kSymbols = 285, kLongestRun = 256;
/// A word's four codes then fit in 64 bits, beside what is left of a byte.
constexpr int kLongestCode = 14;

std::uint32_t word_at(const std::byte* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, kWordBytes);
  return word;
}

/// The lowest is written first.
struct Bits {
  std::uint32_t value = 0, count = 0;
};

/// Needs eight bytes of room past what it writes.
struct BitWriter {
  std::byte* next;
  std::uint64_t waiting = 0;
  std::uint32_t count = 0;

  void add(Bits bits) {
    waiting |= std::uint64_t{bits.value} << count;
    count += bits.count;
  }
  void flush() {
    std::memcpy(next, &waiting, sizeof(waiting));
    next += count / 8;
    waiting >>= count / 8 * 8;
    count %= 8;
  }
  void put(Bits bits) { add(bits), flush(); }
};

/// Huffman codes are written from their highest bit on.
Bits reversed(std::uint32_t code, std::uint32_t length) {
  code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
  code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
  code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
  return {((code & 0xff) << 8 | code >> 8) >> (16 - length), length};
}

using PerSymbol = std::array<std::uint32_t, kSymbols>;
using Code = std::array<Bits, kSymbols>;

/// Huffman's method with two queues (van Leeuwen 1976). At least two symbols occur.
PerSymbol code_lengths(const PerSymbol& counts) {
  constexpr int kSymbolBits = 9;
  PerSymbol sorted{};
  int leaves = 0;
  for (int symbol = 0; symbol < kSymbols; ++symbol) {
    if (counts[symbol] > 0) sorted[leaves++] = counts[symbol] << kSymbolBits | symbol;
  }
  std::sort(sorted.begin(), sorted.begin() + leaves);
  // Raising the rarest symbols' weights flattens the tree.
  for (std::uint32_t least_weight = 1;; least_weight *= 2) {
    std::array<std::uint32_t, std::size_t{2} * kSymbols> weight{}, parent{}, depth{};
    for (int leaf = 0; leaf < leaves; ++leaf) weight[leaf] = std::max(sorted[leaf] >> kSymbolBits, least_weight);
    const int root = 2 * leaves - 2;
    for (int node = leaves, leaf = 0, inner = leaves; node <= root; ++node) {
      for (int side = 0; side < 2; ++side) {
        const int child = leaf < leaves && (inner == node || weight[leaf] <= weight[inner]) ? leaf++ : inner++;
        weight[node] += weight[child];
        parent[child] = node;
      }
    }
    for (int node = root - 1; node >= 0; --node) depth[node] = depth[parent[node]] + 1;
    if (depth[0] > kLongestCode) continue;
    PerSymbol lengths{};
    for (int leaf = 0; leaf < leaves; ++leaf) lengths[sorted[leaf] % (1 << kSymbolBits)] = depth[leaf];
    return lengths;
  }
}

Code canonical_code(const PerSymbol& lengths) {
  std::array<std::uint32_t, kLongestCode + 1> symbols{}, next{};
  for (const std::uint32_t length : lengths) ++symbols[length];
  for (int length = 2; length <= kLongestCode; ++length) next[length] = 2 * (next[length - 1] + symbols[length - 1]);
  Code code;
  for (int symbol = 0; symbol < kSymbols; ++symbol) code[symbol] = reversed(next[lengths[symbol]]++, lengths[symbol]);
  return code;
}

/// Of the distances only 4 is used. 3 completes their code, as some readers demand.
constexpr std::uint32_t kDistanceCodeLengths[] = {0, 0, 1, 1};
constexpr Bits kOneWordBack{1, 1};

void put_block_header(BitWriter& out, const PerSymbol& lengths) {
  constexpr Bits kNotFinal{0, 1}, kOwnCode{2, 2};
  for (const Bits bits : {kNotFinal, kOwnCode, {kSymbols - 257, 5}, {std::size(kDistanceCodeLengths) - 1, 5}, {15, 4}})
    out.put(bits);
  // The code for the lengths: none of the three abbreviations, which come first, and four bits for each length.
  for (int entry = 0; entry < 19; ++entry) out.put({entry < 3 ? 0U : 4U, 3});
  for (const std::uint32_t length : lengths) out.put(reversed(length, 4));
  for (const std::uint32_t length : kDistanceCodeLengths) out.put(reversed(length, 4));
}

/// Calls `word` for each word or `run` for some of them, with a length's symbol and extra bits, and then `byte`.
void for_each_symbol(std::span<const std::byte> block, auto word, auto run, auto byte) {
  const std::byte *at = block.data(), *const end = at + block.size() / kWordBytes * kWordBytes;
  for (std::uint64_t last = ~std::uint64_t{0}; at < end;) {
    if (word_at(at) != last) {
      word(last = word_at(at));
      at += kWordBytes;
      continue;
    }
    std::uint32_t length = 0;
    for (; at < end && length < kLongestRun && word_at(at) == last; at += kWordBytes) length += kWordBytes;
    const std::uint32_t excess = length - 3, extra = std::bit_width(excess >> 3);
    run(kEndOfBlock + 1 + 4 * extra + (excess >> extra), Bits{excess % (1 << extra), extra});
  }
  for (const std::byte value : block.last(block.size() % kWordBytes)) byte(int(value));
}

PerSymbol count_symbols(std::span<const std::byte> block) {
  // With one table, equal bytes in a row would wait for each other.
  PerSymbol counts[kWordBytes] = {};
  const auto count = [&](std::uint32_t symbol, Bits /*extra*/ = {}) { ++counts[0][symbol]; };
  const auto count_word = [&](std::uint32_t word) {
    for (int place = 0; place < kWordBytes; ++place) ++counts[place][word >> 8 * place & 0xff];
  };
  for_each_symbol(block, count_word, count, count);
  count(kEndOfBlock);
  for (int place = 1; place < kWordBytes; ++place)
    std::ranges::transform(counts[0], counts[place], counts[0].begin(), std::plus());
  return counts[0];
}

void put_block(BitWriter& writer, std::span<const std::byte> block) {
  const PerSymbol lengths = code_lengths(count_symbols(block));
  const Code code = canonical_code(lengths);
  put_block_header(writer, lengths);
  BitWriter out = writer;  // No store can alias a local copy.
  const auto put_word = [&](std::uint32_t word) {
    for (int place = 0; place < kWordBytes; ++place) out.add(code[word >> 8 * place & 0xff]);
    out.flush();
  };
  const auto put_run = [&](std::uint32_t symbol, Bits extra) {
    out.add(code[symbol]), out.add(extra), out.put(kOneWordBack);
  };
  for_each_symbol(block, put_word, put_run, [&](int value) { out.put(code[value]); });
  out.put(code[kEndOfBlock]);
  writer = out;
}

}  // namespace

bool has_repeats(std::span<const std::byte> plain) {
  // As many words as deflate can look back.
  constexpr int kTableBits = 13;
  // A repeat saves a third of its word, or all of it among other repeats.
  constexpr int kWordsPerRepeat = 16;
  std::array<std::uint32_t, 1 << kTableBits> seen{};
  std::int64_t repeats = 0, in_runs = 0;
  const std::int64_t words = std::ssize(plain) / kWordBytes;
  for (std::int64_t index = 1; index < words; ++index) {
    const std::uint32_t word = word_at(&plain[index * kWordBytes]);
    std::uint32_t& entry = seen[word * 2654435761U >> (32 - kTableBits)];
    repeats += int(entry == word);
    in_runs += int(word == word_at(&plain[(index - 1) * kWordBytes]));
    entry = word;
  }
  return (repeats - in_runs) * kWordsPerRepeat > words - in_runs;
}

std::span<const std::byte> huffman_blocks(std::span<const std::byte> plain, std::vector<std::byte>& buffer) {
  constexpr std::size_t kMostBytes = kBlockBytes * kLongestCode / 8 + kMostFrameBytes;
  // It then never moves, and takes only the pages that are needed.
  buffer.reserve((plain.size() / kBlockBytes + 1) * kMostBytes);
  buffer.resize(std::max(buffer.size(), kMostFrameBytes));
  BitWriter out{buffer.data()};
  for (std::size_t first = 0; first < plain.size(); first += kBlockBytes) {
    buffer.resize(std::max(buffer.size(), out.next - buffer.data() + kMostBytes));
    put_block(out, plain.subspan(first, std::min(kBlockBytes, plain.size() - first)));
  }
  // An empty stored block: its type, padding to a whole byte, its length and that negated.
  out.put({0, 3});
  out.put({0, (8 - out.count) % 8});
  out.put({0xffff0000, 32});
  return {buffer.data(), out.next};
}

}  // namespace volmatch::io
