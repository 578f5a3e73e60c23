// Steps that go by slabs, against the same stages on whole images, and the memory that this spares.
#include "core/compute/filters.h"
#include "core/registration/detail/detail.h"
#include "core/registration/detail/detail_stages.h"
#include "core/registration/prepare/descriptor_stages.h"
#include "core/registration/terms/data_term_stages.h"
#include "core/registration/terms/data_terms.h"
#include "core/registration/warp/dilation_stages.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"
#include "tests/support/warped_pair.h"

namespace volmatch::testing {
namespace {

using Slabs = BackEndTest;

/// Each step cuts it, and its last cells are half empty.
constexpr Int3 kSize{131, 110, 111};

TEST(SlabShapes, CoverEachSliceOnceWithinTheirMemory) {
  for (const Int3 size : {Int3{1, 1, 1}, {2000, 2000, 3}, {900, 800, 15}, {3, 3, 60000}, kSize, Int3::all(300)}) {
    const SlabShape shape{24, 4};
    int next = 0;
    for (const Slices slices : shape.cut(halved(size), 8)) {
      ASSERT_EQ(slices.first, next);
      ASSERT_GT(next = slices.end, slices.first);
      const Slices held = slices.finer(size.z).grown(2, size.z);
      EXPECT_LE(24 * count(Int3{size.x, size.y, held.end - held.first}), shape.bytes(size)) << size.x;
    }
    EXPECT_EQ(next, halved(size).z);
  }
}

TEST_P(Slabs, GiveTheCellsOfTheWhole) {
  ASSERT_GT(kDescribingSlabs.cut(halved(kSize), 8).size(), 1);
  const Floats image = uniform_noise(executor(), kSize, 1, 1, 1);
  const auto distances = make_image<PatchDistancesWide, std::uint32_t>(executor(), kSize, kDescriptorWords, image);
  Descriptors whole = make_image<DescribeWide, std::uint32_t>(executor(), kSize, kDescriptorWords, distances, 27.0F);
  EXPECT_TRUE(describe_cells(image, 1).download() == pool(std::move(whole), 1).download());
}

TEST_P(Slabs, GiveTheDataTermsOfTheWholeAlsoFromKeptDescriptors) {
  ASSERT_GT(kLinearisingShape.slabs.cut(halved(kSize), 8).size(), 2);
  const RegistrationInputs inputs = WarpedPair(20).make();
  const Tuning tuning;
  const ArraySource source(inputs.fixed);
  const Scan scan(source, nullptr, tuning);
  const Pyramid pyramid(Tiler(executor(), 1 << 30, 0, 0), scan, {}, tuning);
  TermImage fixed{uniform_noise(executor(), kSize, 1, 1, 1), {}, true},
      warped{uniform_noise(executor(), kSize, 1, 1, 2)};
  const Floats gains = uniform_noise(executor(), halved(kSize), 3, 1, 3);
  const Floats expected = make_image<DescriptorTerm>(
      executor(), gains.size(), NormalEquations::kChannels, pyramid.describe(fixed.values, 0, 0),
      pyramid.describe(warped.values, 0, 0), tuning.descriptor_weight, tuning.small_residual,
      intensity_term(fixed.values, warped.values, gains, tuning.intensity_weight));
  for (int call = 0; call < 2; ++call)
    EXPECT_TRUE(both_terms({pyramid, pyramid, tuning}, 0, fixed, warped, gains).download() == expected.download());
  EXPECT_TRUE(fixed.descriptors[1] && !warped.descriptors[1]);
}

TEST_P(Slabs, StepTheDetailWhereItLiesAsIntoACopy) {
  ASSERT_GT(kDetailShape.slabs.cut(kSize, 1).size(), 2);
  const Tuning tuning;
  const Floats first = uniform_noise(executor(), kSize, 1, 1, 1), second = uniform_noise(executor(), kSize, 1, 1, 2),
               detail = uniform_noise(executor(), kSize, 3, 0.3F, 3), forces(executor(), kSize, 4);
  const Floats gains = tabulate(executor(), halved(kSize), 3, [](Int3 at, int) { return 1 + 0.01F * float(at.z); });
  executor().run(pairs_of(kSize), DetailForce{first, second, gains, gains, tuning.detail_residual_damping, forces});
  const Floats dilation(executor(), kSize);
  executor().run(pairs_of(kSize), AddDilations{detail, gains, dilation});
  const Floats expected = make_image<StepDetail>(executor(), kSize, 3, detail, smooth(forces, 1), dilation,
                                                 tuning.detail_pressure, tuning.detail_rate, tuning.detail_damping,
                                                 tuning.longest_detail_step, tuning.detail_diffusion);
  step_detail(first, second, {gains.shared(), gains.shared(), gains.shared()}, tuning, detail);
  EXPECT_TRUE(detail.download() == expected.download());
}

TEST_P(Slabs, GiveTheSplineOfTheWholeInItsPlace) {
  for (const Int3 size : {Int3{5, 3, 2}, {600, 500, 25}, {150, 140, 201}}) {
    const Floats image = uniform_noise(executor(), size, 1, 1, 1), expected = spline_coefficients(image);
    replace_by_spline(image);
    EXPECT_TRUE(image.download() == expected.download()) << size.x;
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(Slabs);

/// Without the precision step, so that refinement runs at full resolution, and then the detail step.
RegistrationSettings as_for_anatomy() {
  RegistrationSettings settings;
  Tuning& tuning = settings.tuning;
  tuning.most_misalignment = tuning.most_edge_excess = tuning.least_coarse_gain = tuning.smooth_roughness = 0;
  tuning.detail_roughness = 1e-3F, tuning.detail_steps = 2;
  return settings;
}

TEST(WorkingMemory, StaysWithinItsLimitInTilesWithNeighboursAllAround) {
  RegistrationSettings settings = as_for_anatomy();
  settings.memory_limit = 24 << 20;
  const auto executor = make_cpu_executor();
  const Decisions decisions = register_volumes(*executor, WarpedPair(130).make(), settings).decisions;
  ASSERT_TRUE(decisions.tiles >= 27 && decisions.detail_weight > 0);
  EXPECT_LE(executor->peak_memory(), *settings.memory_limit);
}

TEST(WorkingMemory, OfEveryStepIsWithinItsBytesAVoxel) {
  const RegistrationInputs inputs = WarpedPair(160).make();
  RegistrationSettings settings = as_for_anatomy();
  for (const auto& [roughness, most_bytes] : {std::pair{1e3F, 38}, {1e-3F, 52}}) {
    settings.tuning.detail_roughness = roughness;
    const auto executor = make_cpu_executor();
    const Decisions decisions = register_volumes(*executor, inputs, settings).decisions;
    ASSERT_FALSE(decisions.precision_fit);
    ASSERT_EQ(decisions.detail_weight > 0, roughness < 1);
    EXPECT_LT(executor->peak_memory(), most_bytes * inputs.fixed.grid.voxels());
    EXPECT_LT(executor->peak_memory(),
              plan_memory(*executor, inputs.fixed.grid, inputs.moving.grid, settings).working_bytes);
  }
}

}  // namespace
}  // namespace volmatch::testing
