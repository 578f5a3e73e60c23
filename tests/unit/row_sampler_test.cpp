// Warps, which sample whole rows at once on the CPU, against one place at a time.
#include "core/compute/filters.h"
#include "core/registration/warp/warp_stages.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using RowSamplerTest = BackEndTest;

template <bool Cubic>
void expect_single_places(Executor& executor, Int3 size, float roughness, const AffineMap<float>& map) {
  const Floats image = uniform_noise(executor, {41, 7, 6}, 1, 1, 1),
               field = uniform_noise(executor, halved(size), 3, roughness, 2);
  const Float3 far = Float3::all(1e9F);
  const Floats warped(executor, size);
  executor.run(pairs_of(size), WarpByField<Cubic>{{image, {}, map, -far, far}, {}, field, 1, warped});
  const HostImage values(image), moves(upsample(field, size)), found(warped);
  for (const Int3 at : voxels_of(size)) {
    const Float3 place = map(at.as<float>() + moves.view().vector(at));
    ASSERT_EQ(found(at), Cubic ? interpolate_cubic(place, values.size, values.view())
                               : interpolate_linear(place, values.size, values.view()))
        << size.x << " " << roughness;
  }
}

TEST_P(RowSamplerTest, RunsOfAnyLengthGiveTheBytesOfSinglePlaces) {
  const AffineMap<float> past_the_faces{{}, {-4.3F, 0.4F, 0.2F}}, turned{{{0.1F, 0.2F, 0}, {5, 0, 0}, {0, 0, 1}}, {}},
      backward{{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {45, 0, 0}};
  for (const int width : {5, 35, 36, 51, 70}) {
    for (const float roughness : {0.0F, 0.3F, 6.0F}) {
      for (const AffineMap<float>& map : {past_the_faces, turned, backward}) {
        expect_single_places<false>(executor(), {width, 8, 7}, roughness, map);
        expect_single_places<true>(executor(), {width, 8, 7}, roughness, map);
      }
    }
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(RowSamplerTest);

}  // namespace
}  // namespace volmatch::testing
