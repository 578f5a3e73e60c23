// What the verdict makes of its signs, and where it measures them.
#include "core/registration/quality/verdict.h"

#include <algorithm>

#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

bool matches(const Signs& signs) { return judge(signs, {}, {}).matched(); }

TEST(Verdict, StrongSignsMakeUpForAWeakOne) {
  const auto everywhere = [](TextureAgreement agreement) { return Testimony{agreement, agreement}; };
  const Testimony faint = everywhere({.correlation = 0.1, .significance = 2.5}),
                  plain = everywhere({.correlation = 0.5, .significance = 30});
  EXPECT_TRUE(matches({.texture = faint, .margin = 2}));
  EXPECT_FALSE(matches({.texture = faint, .margin = 1}));
  EXPECT_FALSE(matches({.texture = faint, .margin = 2, .turn_degrees = 120}));
  // A lattice has many good poses.
  EXPECT_TRUE(matches({.texture = plain, .margin = 1, .turn_degrees = 120}));
}

TEST(Verdict, NoPoseMakesUpForTextureThatDoesNotAgree) {
  const FoundPose pose{.searched_widely = true, .score = 0.4, .runner_up = 0.001};
  EXPECT_FALSE(matches({.margin = margin_of(pose, {})}));
  EXPECT_FALSE(margin_of({}, {}).has_value());
}

TEST(Verdict, AMirrorImageIsNamedWhateverTheScore) {
  for (const double significance : {0.0, 30.0}) {
    const Verdict verdict =
        judge({.texture = {.away_from_outlines = {.significance = significance}}}, {.score = 0.3, .mirrored = 0.8}, {});
    EXPECT_FALSE(verdict.matched());
    EXPECT_FALSE(verdict.checks.back().passes());
    EXPECT_STREQ(verdict.checks.back().name, "margin_over_mirror_image");
  }
}

class TextureSign : public BackEndTest {};

TEST_P(TextureSign, IsMeasuredInTheRegionAlone) {
  constexpr int kSide = 64;
  const Volume fixed = WarpedPair(kSide).make().fixed;
  // Its upper half is turned inside out.
  Volume moving(fixed.grid, fixed.type);
  const auto voxels = moving.as<std::uint16_t>();
  std::ranges::copy(fixed.as<std::uint16_t>(), voxels.begin());
  std::ranges::reverse(voxels.subspan(voxels.size() / 2));

  const Tuning tuning;
  const ArraySource fixed_source(fixed), moving_source(moving);
  const Scan fixed_scan(fixed_source, nullptr, tuning), moving_scan(moving_source, nullptr, tuning);
  const Tiler tiler(executor(), 1 << 30, 0, 0);
  const Pyramid first(tiler, fixed_scan, {}, tuning), second(tiler, moving_scan, {}, tuning);
  const auto correlation_from = [&](int z) {
    return weigh_texture({first, second, tuning}, {}, fixed.grid.cropped({{0, 0, z}, {kSide, kSide, 20}}))
        .away_from_outlines.correlation;
  };
  EXPECT_GT(correlation_from(0), 0.95);
  EXPECT_LT(std::abs(correlation_from(kSide - 20)), 0.1);
}

VOLMATCH_ON_ALL_BACK_ENDS(TextureSign);

}  // namespace
}  // namespace volmatch::testing
