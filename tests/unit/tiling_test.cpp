// Each step in tiles against the same step on the whole volume.
#include <numeric>

#include "core/registration/blocks/block_matching.h"
#include "core/registration/detail/detail.h"
#include "core/registration/pose/pose.h"
#include "core/registration/precision/jumps.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/linear_refinement.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/terms/similarity.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

struct Results {
  /// Of the steps that must give the same bytes in any tiles.
  std::vector<std::vector<float>> exact;
  /// Without its wide windows, the detail step differs only in how places are rounded.
  std::vector<float> narrowly_detailed;
  /// Of those whose windows reach faintly past their halos.
  std::vector<float> precise, detailed;
};

Results run_steps(const Tiler& tiler, const RegistrationInputs& inputs) {
  RegistrationSettings settings;
  settings.tuning.precise_rounds = 1;
  settings.tuning.detail_steps = 3;
  // Rounding, and what the wide windows miss, move the field in proportion to this.
  settings.tuning.detail_rate = 1.2F;
  settings.tuning.detail_roughness = 1e-3F;
  const Tuning& tuning = settings.tuning;
  const ArraySource fixed_source(inputs.fixed), moving_source(inputs.moving);
  const Scan fixed_scan(fixed_source, nullptr, tuning), moving_scan(moving_source, nullptr, tuning);
  const Pyramid fixed(tiler, fixed_scan, {.stretch = {1.1, 1, 0.9}}, tuning), moving(tiler, moving_scan, {}, tuning);
  const ImagePair pair{fixed, moving, tuning};

  std::vector<std::vector<float>> results{{fixed.contrast(0), fixed.contrast(1), moving.contrast(0)}};
  const Problem problem = Problem::of(pair, settings, {});
  Deformation deformation{find_pose(pair, problem.motion, settings).linear};
  for (const BlockLevel& level : block_levels(fixed.size(0), settings)) {
    match_blocks(pair, level, level.level == 1 ? std::optional(deformation.linear) : std::nullopt, deformation);
    results.push_back(deformation.field.nodes.download());
  }
  const Floats survey = survey_pair(pair, deformation);
  results.push_back(survey.download());
  results.push_back({float(contrast_agreement(pair, deformation))});
  results.push_back(survey_pair(pair, deformation.midway()).download());
  results.push_back(compare_images(pair, deformation, 0).download());
  const Affine linear = refine_linear(problem, 0, Model::kAffine, 1, deformation.linear);
  results.push_back({float(linear.offset.x), float(linear.linear.y.z)});
  results.push_back(compare_images(pair, {deformation.linear, deformation.field.on_level(0, fixed)}, 0).download());

  deformation.field = deformation.field.on_level(1, fixed);
  {
    TilePass pass(pair, 0, kPrecisionShape, deformation);
    Comparison comparison(pair, pass, deformation);
    results.push_back(comparison.linearise(deformation).download());
    Deformation sharpened{deformation.linear, {deformation.field.nodes.shared()}};
    sharpen_jumps(pair, pass, comparison, sharpened, Floats::zeros(tiler.store(), fixed.size(2)));
    results.push_back(sharpened.field.nodes.download());
  }
  Deformation narrowly = deformation.midway(), detailed = deformation.midway();
  add_detail(Problem::of(pair, {}, {}), survey, 0, 0, narrowly);
  EXPECT_GT(add_detail(Problem::of(pair, {}, {}), survey, 1, 0, detailed), 0.9);
  EXPECT_TRUE(
      refine_precisely(problem, {.is_forced = true, .stiffness = {}, .filter = {.clean_resolution = 29}}, deformation));
  return {results, narrowly.field.nodes.download(), deformation.field.nodes.download(),
          detailed.field.nodes.download()};
}

double mean_difference(const std::vector<float>& a, const std::vector<float>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               [](float x, float y) { return std::abs(x - y); }) /
         double(a.size());
}

using TilingTest = BackEndTest;

TEST_P(TilingTest, StepsGiveTheResultsOfTheWhole) {
  const RegistrationInputs inputs = WarpedPair(75).make();
  const Results whole = run_steps(Tiler(executor(), 1 << 30, 0, 0), inputs);
  for (const int store_bytes : {0, 1 << 30}) {
    const Tiler small(executor(), 14 << 20, store_bytes, 1 << 30);
    ASSERT_EQ(small.stores_on_device(), store_bytes == 0);
    const Results tiled = run_steps(small, inputs);
    for (std::size_t step = 0; step < whole.exact.size(); ++step)
      EXPECT_TRUE(tiled.exact[step] == whole.exact[step]) << "step " << step;
    EXPECT_LT(mean_difference(tiled.narrowly_detailed, whole.narrowly_detailed), 1e-6);
    EXPECT_LT(mean_difference(tiled.precise, whole.precise), 1e-4);
    EXPECT_LT(mean_difference(tiled.detailed, whole.detailed), 1e-4);
  }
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
