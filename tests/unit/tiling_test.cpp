// Each step in tiles against the same step on the whole volume.
#include "core/registration/blocks/block_matching.h"
#include "core/registration/pose/pose.h"
#include "core/registration/precision/precision.h"
#include "core/registration/quality/similarity.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/refine/refinement.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

/// The results of all steps that must give the same bytes in any tiles, each from the same start.
std::vector<std::vector<float>> run_steps(const Tiler& tiler, const RegistrationInputs& inputs) {
  RegistrationSettings settings;
  settings.tuning.fine_linear_iterations = settings.tuning.refit_rounds = 1;
  settings.tuning.most_precision_move = 10;
  const Tuning& tuning = settings.tuning;
  const ArraySource fixed_source(inputs.fixed), moving_source(inputs.moving);
  const Scan fixed_scan(fixed_source, nullptr, tuning), moving_scan(moving_source, nullptr, tuning);
  const Pyramid fixed(tiler, fixed_scan, {.stretch = {1.1, 1, 0.9}}, tuning), moving(tiler, moving_scan, {}, tuning);
  const ImagePair pair{fixed, moving, tuning};

  std::vector<std::vector<float>> results{{fixed.contrast(0), fixed.contrast(1), moving.contrast(0)}};
  Deformation deformation{find_pose(pair, settings).linear};
  for (const BlockLevel& level : block_levels(fixed.size(0), settings)) {
    match_blocks(pair, level, level.level == 1 ? std::optional(deformation.linear) : std::nullopt, deformation);
    results.push_back(deformation.field.nodes.download());
  }
  const Stiffness stiffness = choose_stiffness(pair, deformation);
  results.push_back({stiffness.most, stiffness.where_rough});
  results.push_back(compare_images(pair, deformation, 0).download());
  const Affine linear = refine_linear(pair, 0, Model::kAffine, deformation.linear);
  results.push_back({float(linear.offset.x), float(linear.linear.y.z)});
  deformation.field = deformation.field.on_level(1, fixed);
  EXPECT_TRUE(refine_precisely(pair, 1, true, deformation));
  results.push_back(deformation.field.nodes.download());
  return results;
}

using TilingTest = BackEndTest;

TEST_P(TilingTest, StepsGiveTheBytesOfTheWhole) {
  const RegistrationInputs inputs = WarpedPair(75).make();
  const auto whole = run_steps(Tiler(executor(), 1 << 30, 0, 0), inputs);
  const Tiler small(executor(), 14 << 20, 1 << 30, 1 << 30);
  ASSERT_FALSE(small.stores_on_device());
  const auto tiled = run_steps(small, inputs);
  for (std::size_t step = 0; step < whole.size(); ++step) EXPECT_TRUE(tiled[step] == whole[step]) << "step " << step;
}

TEST_P(TilingTest, ABorrowedArrayMayHaveAnyLayout) {
  const RegistrationInputs inputs = WarpedPair(33).make();
  const Int3 size = inputs.fixed.grid.size;
  // z runs fastest, and backward.
  std::vector<std::uint16_t> turned(count(size));
  const ArrayRef array{reinterpret_cast<std::byte*>(&turned[size.z - 1]),
                       PixelType::kUint16,
                       size,
                       {std::int64_t{2} * size.z * size.y, std::int64_t{2} * size.z, -2}};
  for (const Int3 at : voxels_of(size))
    turned[(at.x * size.y + at.y + 1) * size.z - 1 - at.z] = inputs.fixed.as<std::uint16_t>()[offset_of(at, size)];
  const ArraySource fixed(inputs.fixed.grid, array);
  const Registration expected = register_volumes(executor(), inputs, {});
  Reference reference(executor(), fixed, nullptr);
  // The second time, the reference is prepared already.
  for (int run = 0; run < 2; ++run) {
    const Registration found = reference.match(ArraySource(inputs.moving), nullptr, {});
    EXPECT_TRUE(std::ranges::equal(found.field.as<Float3>(), expected.field.as<Float3>()));
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(TilingTest);

}  // namespace
}  // namespace volmatch::testing
