// What the verdict makes of evidence that is too thin by itself.
#include "core/registration/quality/verdict.h"

#include "core/registration/pose/sparse_matcher.h"
#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

class VerdictTest : public BackEndTest {
 protected:
  ImagePair make_pair() {
    const Tiler tiler(executor(), 1 << 30, 0, 0);
    return {fixed_.emplace(tiler, fixed_scan_, Sampling{}, tuning),
            moving_.emplace(tiler, moving_scan_, Sampling{}, tuning), tuning};
  }

  Tuning tuning;
  const Affine right{{}, {3, -1, 1}}, turned{{{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}}, {47, 0, 0}};

 private:
  const RegistrationInputs inputs_ = WarpedPair(48).make();
  const ArraySource fixed_source_{inputs_.fixed}, moving_source_{inputs_.moving};
  const Scan fixed_scan_{fixed_source_, nullptr, tuning}, moving_scan_{moving_source_, nullptr, tuning};
  std::optional<Pyramid> fixed_, moving_;
};

TEST_P(VerdictTest, APromisingTextureWithFewCellsIsLookedAtMoreClosely) {
  tuning.most_texture_voxels = 24 * 24 * 24;
  const ImagePair pair = make_pair();
  EXPECT_TRUE(judge(pair, {right}, {0.3, 4}).matched());
  EXPECT_FALSE(judge(pair, {turned}, {0.3, 4}).matched());
  EXPECT_FALSE(judge(pair, {right}, {0.1, 4}).matched());
}

TEST_P(VerdictTest, BothDirectionsMustConfirmAThinMargin) {
  const ImagePair pair = make_pair();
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
