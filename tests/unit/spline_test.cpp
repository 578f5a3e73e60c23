// Interpolation and splines against the polynomials that they must reproduce.
#include "core/compute/filters.h"
#include "core/geometry/interpolate.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using SplineTest = BackEndTest;

double linear(Double3 p) { return 0.3 + 0.02 * p.x - 0.03 * p.y + 0.01 * p.z; }
double quadratic(Double3 p) { return linear(p) + 1e-3 * (p.x * p.x - p.y * p.z + 2 * p.z * p.z); }
double cubic(Double3 p) { return quadratic(p) + 5e-5 * (p.x * p.y * p.z - p.y * p.y * p.y + p.x * p.x * p.z); }

Floats sampled(Executor& executor, Int3 size, double (*polynomial)(Double3)) {
  return tabulate(executor, size, 1, [&](Int3 at, int) { return polynomial(at.as<double>()); });
}

/// `image` has voxels that are `factor` times as long as those that the polynomial counts.
void expect_values(const Floats& image, Double3 factor, double (*polynomial)(Double3), int margin, double tolerance) {
  const HostImage found(image);
  for (const Int3 at : voxels_of(found.size, margin))
    ASSERT_NEAR(found(at), polynomial((at.as<double>() + 0.5) * factor - 0.5), tolerance);
}

TEST_P(SplineTest, CubicSamplingReproducesCubics) {
  const Int3 size{28, 24, 24};
  const HostImage coefficients(spline_coefficients(sampled(executor(), size, cubic)));
  for (const Int3 at : voxels_of(size, 8)) {
    const Double3 place = at.as<double>() + Double3{0.37, 0.5, 0.91};
    ASSERT_NEAR(interpolate_cubic(place.as<float>(), size, coefficients), cubic(place), 2e-4);
  }
}

TEST_P(SplineTest, ResamplingReproducesQuadraticsAndShrinkingKeepsSlopes) {
  const auto resampled = [&](double (*polynomial)(Double3), Int3 size, Double3 stretch) {
    return Resampling(size, stretch, {{}, Grid{size}.scaled(stretch).size})(sampled(executor(), size, polynomial));
  };
  const Double3 finer{0.55, 1, 1 / 6.9}, coarser{1.3, 1.9, 1};
  expect_values(resampled(quadratic, {20, 26, 7}, finer), finer, quadratic, 12, 1e-6);
  // Within a fiftieth of a voxel.
  expect_values(resampled(linear, {30, 30, 9}, coarser), coarser, linear, 3, 1e-3);
}

TEST_P(SplineTest, PyramidLevelsKeepSlopes) {
  const Floats image = sampled(executor(), {40, 10, 8}, linear);
  expect_values(halve(image), Double3::all(2), linear, 1, 1e-6);
  expect_values(upsample(image, image.size() * 2), Double3::all(0.5), linear, 1, 1e-6);
}

VOLMATCH_ON_ALL_BACK_ENDS(SplineTest);

}  // namespace
}  // namespace volmatch::testing
