// What every executor promises, whichever way it moves bytes and sends work.
#include <algorithm>
#include <numeric>

#include "core/compute/filters.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using Executors = BackEndTest;

TEST_P(Executors, MoveAnyBytesFromAnyPlace) {
  std::vector<std::uint8_t> bytes(700'001);
  for (std::size_t index = 0; index < bytes.size(); ++index) bytes[index] = std::uint8_t(index * 7 % 251);
  const auto image = Image<std::uint8_t>::uploaded(executor(), bytes);
  for (const int first : {0, 1, 16, 20}) {
    for (const int length : {0, 1, 15, 16, 33, 4096, 262'144, 262'145, 699'000}) {
      std::vector<std::uint8_t> part(length);
      executor().download(part.data(), image.data() + first, length);
      ASSERT_TRUE(std::equal(part.begin(), part.end(), &bytes[first])) << first << " " << length;
      std::ranges::reverse(part);
      std::ranges::copy(part, &bytes[first]);
      executor().upload(image.data() + first, part.data(), length);
    }
  }
  EXPECT_TRUE(image.download() == bytes);
}

// A GPU sends them as graphs: common ones at first, and then their own.
TEST_P(Executors, RunSequencesOfAnyLengthInOrderHoweverOften) {
  for (int turn = 0; turn < 5; ++turn) {
    for (const int length : {1, 2, 3, 5, 11, 12, 13, 41, 150}) {
      std::vector<float> expected(30 + turn);
      std::iota(expected.begin(), expected.end(), float(turn));
      Floats image = Floats::uploaded(executor(), expected);
      for (int step = 0; step < length; ++step) {
        const float scale = (step + turn) % 3 == 0 ? 0.5F : 1.5F;
        if (step % 4 == length % 4) {
          const Floats copy(executor(), image.size());
          paste(image, copy, {});
          image = copy.shared();
        } else {
          image = combine(image, scale, image, 0);
          for (float& value : expected) value *= scale;
        }
      }
      ASSERT_EQ(image.download(), expected) << turn << " " << length;
    }
  }
}

TEST_P(Executors, KeepWhatIsInUseWhileTheirMemoryGrowsAndShrinks) {
  const Int3 size{1024, 1024, 3};
  std::vector<Floats> images;
  for (int index = 0; index < 6; ++index) {
    executor().reserve(std::int64_t{20 + 10 * index} << 20);
    images.push_back(Floats::uploaded(executor(), std::vector<float>(count(size), float(index)).data(), size));
    if (index % 2 == 1) images[index - 1] = {};
    executor().trim();
  }
  for (const int index : {1, 3, 5}) EXPECT_EQ(std::ranges::count(images[index].download(), float(index)), count(size));
}

VOLMATCH_ON_ALL_BACK_ENDS(Executors);

}  // namespace
}  // namespace volmatch::testing
