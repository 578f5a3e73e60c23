// The first look at a volume, on the host and in an executor's memory, against plain loops over its voxels.
#include "core/registration/prepare/scan.h"

#include <algorithm>
#include <random>

#include "core/registration/prepare/background.h"
#include "core/registration/prepare/pyramid.h"
#include "core/registration/prepare/sampling.h"
#include "core/value_statistics.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

constexpr Int3 kSize{70, 45, 38};

Volume volume_of(const std::function<float(Int3)>& value_at) {
  Volume volume(Grid{kSize}, PixelType::kFloat32);
  for (std::int64_t index = 0; index < count(kSize); ++index)
    volume.as<float>()[index] = value_at(voxel_at(index, kSize));
  return volume;
}

float waves(Int3 at) { return 3 + std::sin(0.3F * float(at.x)) + std::sin(0.2F * float(at.y + 2 * at.z)); }

/// Waves within a ball, and a flat background around it.
Volume ball(double radius) {
  return volume_of([&](Int3 at) { return length((at - kSize / 2).as<double>()) < radius ? waves(at) : 0.5F; });
}

class Scans : public BackEndTest {
 protected:
  /// The same voxels in the executor's memory, with z running fastest and backwards.
  ArraySource lend(const Volume& volume) {
    std::vector<float> turned(count(kSize));
    for (std::int64_t index = 0; index < count(kSize); ++index) {
      const Int3 at = voxel_at(index, kSize);
      turned[offset_of({kSize.z - 1 - at.z, at.y, at.x}, {kSize.z, kSize.y, kSize.x})] = volume.as<float>()[index];
    }
    holder_.set_executor(executor());
    float* data = lent_.emplace_back(Floats::uploaded(executor(), turned)).data();
    const Vec3<std::int64_t> strides = Int3{4 * kSize.z * kSize.y, 4 * kSize.z, -4}.as<std::int64_t>();
    return {volume.grid, {reinterpret_cast<std::byte*>(data + kSize.z - 1), volume.type, kSize, strides, &holder_}};
  }
  std::array<ArraySource, 2> in_both_places(const Volume& volume) { return {ArraySource(volume), lend(volume)}; }

  const Tuning tuning_{};
  /// A volume is held whole under the first, and read in boxes under the second.
  const std::array<BrickSizes, 2> sizes_{BrickSizes{}, BrickSizes{.most_whole_voxels = 1000}};

 private:
  ArrayHolder holder_;
  std::vector<Floats> lent_;
};

TEST_P(Scans, FindLoneVoxelsAtTheEdgeOfTheUsableBox) {
  const Volume whole = volume_of(waves),
               gappy = volume_of([](Int3 at) {
                 const bool is_lone = at == Int3{2, 20, 20} || at == Int3{66, 41, 15} || at == Int3{30, 3, 36};
                 return is_lone || length((at - kSize / 2).as<double>()) < 12 ? waves(at) : kMissing;
               });
  const Box expected{{2, 3, 8}, {65, 39, 29}};
  const ArraySource mask(gappy);
  for (const ArraySource& source : in_both_places(gappy))
    EXPECT_EQ(Scan(source, nullptr, tuning_).usable_box(), expected);
  for (const ArraySource& source : in_both_places(whole)) {
    for (const BrickSizes& sizes : sizes_) EXPECT_EQ(Scan(source, &mask, tuning_, sizes).usable_box(), expected);
  }
}

TEST_P(Scans, FindTheRangeOfVoxelsThatASampleMisses) {
  const Volume sparse = volume_of([](Int3 at) {
    return at == Int3{69, 44, 37} ? 9.0F : at == Int3{} ? -1.0F : 2.0F;
  }),
               flat = volume_of([](Int3) { return 2.0F; });
  for (const ArraySource& source : in_both_places(sparse))
    EXPECT_EQ(Scan(source, nullptr, tuning_).intensity_map().scale, 0.1);
  for (const ArraySource& source : in_both_places(flat)) EXPECT_TRUE(Scan(source, nullptr, tuning_).is_blank());
}

TEST_P(Scans, MeasureTheCorrelationOfNeighbouringDifferences) {
  std::mt19937 random(1);
  const Volume noise = volume_of([&](Int3) { return random() % 20 == 0 ? kMissing : float(random() % 1000); }),
               wave = volume_of([](Int3 at) { return std::sin(1.1F * float(at.x + at.y + at.z)); });
  for (const ArraySource& source : in_both_places(noise))
    EXPECT_NEAR(Scan(source, nullptr, tuning_).smoothness(), -0.5, 0.03);
  for (const ArraySource& source : in_both_places(wave))
    EXPECT_NEAR(Scan(source, nullptr, tuning_).smoothness(), std::cos(1.1), 0.01);
}

TEST_P(Scans, CompareBackgroundsWhereverEachLies) {
  const Volume small = ball(10), large = ball(17);
  for (const ArraySource& first : in_both_places(small)) {
    for (const ArraySource& second : in_both_places(large)) {
      const Scan stripped(first, nullptr, tuning_), full(second, nullptr, tuning_);
      EXPECT_EQ(full.background(), 0.5);
      EXPECT_TRUE(share_a_rim(full, full, tuning_));
      EXPECT_FALSE(share_a_rim(stripped, full, tuning_));
      EXPECT_TRUE(hides_tissue(stripped, full, {}, tuning_));
      EXPECT_FALSE(hides_tissue(full, stripped, {}, tuning_));
    }
  }
}

TEST_P(Scans, DifferByOneVoxel) {
  const auto gappy = [](Int3 at) { return at.x == at.y ? kMissing : waves(at); };
  const Volume volume = volume_of(gappy), other = volume_of([&](Int3 at) { return at == kSize - 1 ? 0 : gappy(at); });
  for (const ArraySource& source : in_both_places(volume)) {
    for (const ArraySource& twin : in_both_places(volume)) EXPECT_TRUE(are_identical(source, twin));
    for (const ArraySource& twin : in_both_places(other)) EXPECT_FALSE(are_identical(source, twin));
  }
}

TEST_P(Scans, GiveTheSameWorkingImageWhereverTheyLie) {
  const Volume volume = volume_of(waves), mask = volume_of([](Int3 at) { return float(at.x + at.y > 20); });
  const Tiler tiler(executor(), 1 << 30, 0, 1 << 30);
  const auto bits_of = [&](const ArraySource& source, const ArraySource& own_mask, const BrickSizes& sizes,
                           Int3 shrink) {
    const Scan scan(source, &own_mask, tuning_, sizes);
    const Sampling sampling{shrink};
    std::vector<std::uint32_t> bits;
    for (const float value : load_working_image(tiler, scan, sampling, {{1, 2, 3}, {20, 15, 9}}, {}).download())
      bits.push_back(is_known(value) ? std::bit_cast<std::uint32_t>(value) : 1);
    return bits;
  };
  for (const BrickSizes& sizes : sizes_) {
    for (const Int3 shrink : {Int3{1, 1, 1}, Int3{3, 2, 1}}) {
      const auto expected = bits_of(ArraySource(volume), ArraySource(mask), sizes, shrink);
      for (const ArraySource& own_mask : in_both_places(mask))
        EXPECT_EQ(bits_of(lend(volume), own_mask, sizes, shrink), expected);
    }
  }
}

TEST_P(Scans, HaveEachLevelsContrastWhenThoseWereBegunAhead) {
  const Volume volume = ball(17);
  const ArraySource source(volume);
  const Scan scan(source, nullptr, tuning_);
  const Pyramid pyramid(Tiler(executor(), 1 << 30, 0, 1 << 20), scan, {}, tuning_);
  pyramid.begin_contrasts(1);
  for (const int level : {2, 0, 1}) {
    const Box whole{{}, pyramid.size(level)};
    ContrastSample alone(whole.size, pyramid.air());
    alone.add(alone.take(pyramid.whole(level), {whole, whole}).download());
    EXPECT_EQ(pyramid.contrast(level), alone.contrast(tuning_).overall);
    EXPECT_EQ(pyramid.subject_contrast(level), alone.contrast(tuning_).in_subject);
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(Scans);

TEST(SortedSample, HasTheOrderOfTheStandardSort) {
  std::mt19937 random(1);
  for (const double unit : {1.0, 0.1, 1e-310, 1e300}) {
    std::vector<double> values(5000);
    for (double& value : values) value = unit * (int(random() % 4001) - 2000);
    const std::vector<double> sample = sorted_sample(std::ssize(values), [&](int, int) { return values; });
    std::ranges::sort(values);
    EXPECT_EQ(sample, values);
  }
}

}  // namespace
}  // namespace volmatch::testing
