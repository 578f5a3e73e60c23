// What the verdict makes of a far pose whose margin could be luck.
#include "core/registration/quality/verdict.h"

#include "core/registration/pose/sparse_matcher.h"
#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

using VerdictTest = BackEndTest;

TEST_P(VerdictTest, BothDirectionsMustConfirmAThinMargin) {
  const Tuning tuning;
  const RegistrationInputs inputs = WarpedPair(48).make();
  const Tiler tiler(executor(), 1 << 30, 0, 0);
  const ArraySource fixed_source(inputs.fixed), moving_source(inputs.moving);
  const Scan fixed_scan(fixed_source, nullptr, tuning), moving_scan(moving_source, nullptr, tuning);
  const Pyramid fixed(tiler, fixed_scan, {}, tuning), moving(tiler, moving_scan, {}, tuning);
  const ImagePair pair{fixed, moving, tuning};
  const Affine right{{}, {3, -1, 1}}, turned{{{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}}, {47, 0, 0}};
  EXPECT_GT(two_way_agreement(pair, right), 0.8);
  EXPECT_LT(two_way_agreement(pair, turned), 0.2);

  const auto matches = [&](const Affine& linear, double margin) {
    const FoundPose pose{
        .linear = linear, .searched_widely = true, .is_near_start = false, .score = 0.2 * margin, .runner_up = 0.2};
    return judge(pair, pose, {0.3, 12}).matched();
  };
  EXPECT_TRUE(matches(right, 1.3));
  EXPECT_FALSE(matches(turned, 1.3));
  EXPECT_FALSE(matches(right, 1.1));
}

VOLMATCH_ON_ALL_BACK_ENDS(VerdictTest);

}  // namespace
}  // namespace volmatch::testing
