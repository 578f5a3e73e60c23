// The exhaustive search, on every back end and with both kernels, against the naive reference.
#include "core/search/match.h"

#include <fmt/format.h>

#include "core/compute/image.h"
#include "core/search/candidates.h"
#include "tests/support/back_ends.h"
#include "tests/support/naive_search.h"
#include "tests/support/random_volumes.h"

namespace volmatch::testing {
namespace {

Triple triple(Int3 v) { return {v.x, v.y, v.z}; }

Int3 random_size(std::mt19937& random, Int3 most) {
  Int3 size;
  for (int axis = 0; axis < 3; ++axis) size[axis] = 1 + int(random() % most[axis]);
  return size;
}

class Match : public BackEndTest {
 protected:
  template <class T = std::uint16_t>
  void expect_naive_result(const Volume& fixed, const Volume& moving, MatchSettings settings) {
    const Int3 size = fixed.grid.size;
    const auto [patch, search] = settings.windows;
    SCOPED_TRACE(fmt::format("size {} template {} search {} step {}", fmt::join(triple(size), ","),
                             fmt::join(triple(patch), ","), fmt::join(triple(search), ","), settings.step));
    const Int3 nodes = (size - 1) / settings.step + 1;
    std::vector<NaiveMatch> expected;
    for (std::int64_t node = 0; node < count(nodes); ++node) {
      expected.push_back(naive_search(fixed.as<T>().data(), moving.as<T>().data(), triple(size),
                                      triple(voxel_at(node, nodes) * settings.step), triple(patch), triple(search)));
    }
    settings.with_cost = true;
    for (const SearchKernel kernel : {SearchKernel::kBlock, SearchKernel::kSliding}) {
      SCOPED_TRACE(kernel == SearchKernel::kBlock ? "block" : "sliding");
      settings.kernel = kernel;
      const MatchResult result = match(executor(), fixed, moving, settings);
      ASSERT_EQ(triple(result.field.grid.size), triple(nodes));
      for (std::size_t node = 0; node < expected.size(); ++node) {
        ASSERT_EQ(result.cost->visit([&](auto costs) { return std::int64_t(costs[node]); }), expected[node].cost)
            << node;
        ASSERT_EQ(triple(result.field.as<Float3>()[node].as<int>()), expected[node].displacement) << node;
      }
    }
  }

  void expect_naive_result_on_noise(Int3 size, int highest, const MatchSettings& settings) {
    expect_naive_result(random_volume(size, 0, highest, random_), random_volume(size, 0, highest, random_), settings);
  }

  std::mt19937 random_{20261231};
};

TEST_P(Match, RandomSizesAndWindows) {
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    const int highest = std::array{1, 3, 255, 65535}[round % 4];  // Few values make many ties.
    const Windows windows{random_size(random_, {7, 6, 4}), random_size(random_, {8, 7, 3})};
    expect_naive_result_on_noise(random_size(random_, {24, 14, 7}), highest,
                                 {windows, round % 3 == 2 ? 1 + round % 5 : 1});
  }
}

TEST_P(Match, EveryTemplateWidthAndHeightAcrossTileBorders) {
  for (int side = 1; side <= 35 && !HasFailure(); ++side) {
    expect_naive_result_on_noise({135, 3, 1}, 65535, {{{side, 2, 1}, {3, 2, 1}}});
    expect_naive_result_on_noise({3, 41, 2}, 65535, {{{2, side, 2}, {2, 3, 1}}});
  }
  for (const int side : {62, 63, 64, 65, 120, 121, 122})
    expect_naive_result_on_noise({135, 9, 1}, 65535, {{{side, 1, 1}, {9, 1, 1}}});
  // Tall enough for more shared memory than a kernel gets unasked, for one buffer only, and for none.
  for (const int side : {12, 24, 40, 60, 120, 240})
    expect_naive_result_on_noise({3, 41, 5}, 65535, {{{2, side, 2}, {2, 3, 1}}});
  expect_naive_result_on_noise({3, 2, 211}, 65535, {{{2, 2, 5}, {2, 1, 3}}});
  expect_naive_result_on_noise({70, 19, 9}, 65535, {{{9, 9, 3}, {9, 9, 2}}, 3});
}

TEST_P(Match, EverySquareTemplate) {
  for (int side = 1; side <= 17 && !HasFailure(); ++side) {
    expect_naive_result_on_noise({67, 11, 3}, 65535, {{{side, side, 2}, {3, 4, 1}}});
  }
}

TEST_P(Match, SizesOfOne) {
  for (const Int3 size : {Int3{1, 1, 1}, {9, 1, 1}, {1, 9, 1}, {1, 1, 9}}) {
    expect_naive_result_on_noise(size, 999, {{{3, 4, 2}, {4, 3, 5}}});
    expect_naive_result_on_noise(size, 999, {{{1, 1, 1}, {1, 1, 1}}});
  }
}

TEST_P(Match, MoreCandidatesThanThreads) {
  expect_naive_result_on_noise({9, 8, 3}, 2, {{{2, 1, 2}, {23, 22, 9}}});
  expect_naive_result_on_noise({40, 2, 1}, 65535, {{{3, 1, 1}, {1023, 2, 1}}});
}

TEST_P(Match, EverySearchWidthAndHeight) {
  for (int side = 1; side <= 16 && !HasFailure(); ++side) {
    for (const int highest : {1, 65535}) {
      expect_naive_result_on_noise({131, 13, 2}, highest, {{{std::min(side, 9), 2, 1}, {side, 4, 2}}});
      expect_naive_result_on_noise({5, 27, 3}, highest, {{{2, 3, 2}, {2, side, 3}}});
    }
  }
}

TEST_P(Match, MoreBlocksThanMultiprocessors) {
  expect_naive_result_on_noise({150, 61, 11}, 65535, {{{2, 1, 2}, {9, 9, 2}}, 2});
}

TEST_P(Match, LargeTemplates) {
  expect_naive_result_on_noise({9, 9, 5}, 1, {{{15, 15, 15}, {7, 7, 1}}, 4});
  expect_naive_result_on_noise({9, 9, 5}, 65535, {{{15, 15, 15}, {7, 7, 1}}, 4});
  expect_naive_result_on_noise({9, 9, 5}, 65535, {{{21, 20, 19}, {4, 6, 1}}, 4});
  expect_naive_result_on_noise({30, 28, 26}, 65535, {{{41, 40, 39}, {4, 3, 2}}, 13});
  expect_naive_result_on_noise({50, 2, 2}, 65535, {{{1023, 2, 1}, {3, 1, 1}}, 7});
}

TEST_P(Match, CostsOfMoreThanThirtyBits) {
  for (const int width : {16, 37, 42, 63}) {
    expect_naive_result_on_noise({131, 10, 3}, 65535, {{{width, 21, 53}, {3, 5, 1}}, 3});
    expect_naive_result_on_noise({5, 4, 3}, 65535, {{{width, 40, 90}, {10, 4, 1}}, 2});
  }
  expect_naive_result_on_noise({5, 4, 3}, 65535, {{{20, 15, 90}, {2, 3, 1}}});
}

// Small enough for compute-sanitizer's racecheck.
TEST_P(Match, EveryPathThroughSharedMemory) {
  expect_naive_result_on_noise({12, 9, 4}, 65535, {{{9, 9, 3}, {9, 9, 2}}, 4});    // One plane of short keys.
  expect_naive_result_on_noise({5, 2, 5}, 65535, {{{15, 15, 15}, {7, 4, 1}}, 4});  // Several planes; teams of threads.
  expect_naive_result_on_noise({130, 9, 3}, 65535, {{{4, 3, 2}, {2, 4, 2}}, 2});   // Several tiles.
  expect_naive_result_on_noise({3, 2, 5}, 65535, {{{2, 120, 2}, {2, 2, 1}}, 2});   // One buffer on sm_90.
  expect_naive_result_on_noise({2, 1, 1}, 65535, {{{30, 29, 28}, {2, 1, 1}}});     // In pieces; wide keys.
}

TEST_P(Match, ConstantVolumesTieAtZero) {
  expect_naive_result(random_volume({7, 6, 5}, 40, 40, random_), random_volume({7, 6, 5}, 9, 9, random_),
                      {{{3, 2, 3}, {4, 5, 2}}});
}

TEST_P(Match, GreatestDifferenceDoesNotOverflow) {
  const Volume dark = random_volume({3, 2, 2}, 0, 0, random_);
  const Volume bright = random_volume({3, 2, 2}, 65535, 65535, random_);
  for (const int side : {10, 16, 20, 32, 40, 64}) expect_naive_result(dark, bright, {{Int3::all(side), {2, 2, 1}}});
  // Rows at and past the most that a float holds, and costs just below the limits of short keys.
  for (const Int3 patch : {Int3{256, 2, 1}, {259, 2, 1}, {32, 16, 16}, {32, 32, 16}, {8, 8, 8}}) {
    for (const int height : {2, 3}) expect_naive_result(dark, bright, {{patch, {9, height, 1}}});
  }
}

TEST_P(Match, SignedAndByteVoxelsAreExact) {
  const MatchSettings settings{{{3, 3, 2}, {3, 4, 3}}};
  const auto shorts = [&] { return random_volume<std::int16_t>({9, 8, 4}, -32768, 32767, random_, PixelType::kInt16); };
  expect_naive_result<std::int16_t>(shorts(), shorts(), settings);
  const auto bytes = [&] { return random_volume<std::uint8_t>({9, 8, 4}, 0, 255, random_, PixelType::kUint8); };
  expect_naive_result<std::uint8_t>(bytes(), bytes(), settings);
}

TEST_P(Match, TilesGiveTheSameBytesWithinTheLimit) {
  const Volume fixed = random_volume({37, 30, 22}, 0, 4000, random_);
  const Volume moving = random_volume({37, 30, 22}, 0, 4000, random_);
  for (const SearchKernel kernel : {SearchKernel::kBlock, SearchKernel::kSliding}) {
    for (const int step : {1, 3}) {
      MatchSettings settings{{{4, 3, 3}, {3, 4, 2}}, step, true, true, kernel};
      const MatchResult whole = match(*make_cpu_executor(), fixed, moving, settings);
      settings.memory_limit = 150'000;
      EXPECT_GT(plan_match(executor(), fixed.grid, settings).tiles, 2);
      const MatchResult tiled = match(executor(), fixed, moving, settings);
      EXPECT_TRUE(same_bytes(whole.field, tiled.field));
      EXPECT_TRUE(same_bytes(*whole.cost, *tiled.cost));
      EXPECT_LE(executor().peak_memory(), *settings.memory_limit);
    }
  }
}

TEST_P(Match, ByteVoxelsAddUpTheirChannels) {
  const Int3 size{11, 9, 6};
  const Windows windows{{3, 4, 2}, {5, 7, 3}};
  std::vector<ByteVoxel> fixed(count(size)), moving(count(size));
  std::vector<int> fixed_sums, moving_sums;
  // With all channels rising together, their differences add up to the difference of their sums.
  const auto fill = [&](std::vector<ByteVoxel>& voxels, std::vector<int>& sums) {
    for (ByteVoxel& voxel : voxels) {
      const unsigned level = random_() % 16;
      auto* bytes = reinterpret_cast<std::uint8_t*>(voxel.words);
      for (unsigned channel = 0; channel < 16; ++channel) bytes[channel] = level * (channel + 1);
      sums.push_back(int(level) * 136);
    }
  };
  fill(fixed, fixed_sums);
  fill(moving, moving_sums);
  const Candidates candidates(windows.search);
  const auto fixed_image = Image<ByteVoxel>::uploaded(executor(), fixed);
  const auto moving_image = Image<ByteVoxel>::uploaded(executor(), moving);
  const auto ranks = Image<std::uint32_t>::uploaded(executor(), candidates.ranks);
  const Image<SearchKey> keys(executor(), size);
  executor().search({.size = size,
                     .fixed_bytes = fixed_image.data(),
                     .moving_bytes = moving_image.data(),
                     .windows = windows,
                     .nodes = {{}, size},
                     .ranks = ranks.data(),
                     .keys = keys.data()});
  const std::vector<SearchKey> found = keys.download();
  for (std::int64_t node = 0; node < count(size); ++node) {
    const NaiveMatch expected =
        naive_search(fixed_sums.data(), moving_sums.data(), triple(size), triple(voxel_at(node, size)),
                     triple(windows.patch), triple(windows.search));
    ASSERT_EQ(cost_of(found[node]), expected.cost);
    ASSERT_EQ(triple(candidates.by_rank[rank_of(found[node])]), expected.displacement);
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(Match);

}  // namespace
}  // namespace volmatch::testing
