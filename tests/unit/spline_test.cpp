// Interpolation and splines against the polynomials that they must reproduce.
#include "core/compute/filters.h"
#include "core/geometry/interpolate.h"
#include "core/registration/precision/spline_fit.h"
#include "core/registration/refine/normal_equations.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using SplineTest = BackEndTest;

double linear(Double3 p) { return 0.3 + 0.02 * p.x - 0.03 * p.y + 0.01 * p.z; }
double quadratic(Double3 p) { return linear(p) + 1e-3 * (p.x * p.x - p.y * p.z + 2 * p.z * p.z); }
double cubic(Double3 p) { return quadratic(p) + 5e-5 * (p.x * p.y * p.z - p.y * p.y * p.y + p.x * p.x * p.z); }

Floats sampled(Executor& executor, Int3 size, double (*polynomial)(Double3), int channels = 1) {
  return tabulate(executor, size, channels, [&](Int3 at, int) { return polynomial(at.as<double>()); });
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

TEST_P(SplineTest, SubdivisionReproducesQuadratics) {
  expect_values(subdivide(sampled(executor(), {9, 12, 7}, quadratic), {2, 1, 3}), {0.5, 1, 1.0 / 3}, quadratic, 5,
                1e-6);
}

TEST_P(SplineTest, PyramidLevelsKeepSlopes) {
  const Floats image = sampled(executor(), {40, 10, 8}, linear);
  expect_values(halve(image), Double3::all(2), linear, 1, 1e-6);
  expect_values(redouble(image, image.size() * 2), Double3::all(0.5), linear, 1, 1e-6);
  expect_values(spread_spline(image, image.size() * 2), Double3::all(0.5), linear, 0, 1e-6);
}

TEST_P(SplineTest, AFitFindsAPolynomialField) {
  const Int3 size{24, 20, 20};
  const auto fitted = [&](double (*polynomial)(Double3)) {
    // Unit curvature, and so a force that equals the wanted displacement.
    const SplineFitter fitter(tabulate(executor(), size, NormalEquations::kChannels,
                                       [&](Int3 at, int channel) {
                                         return channel < 3 ? 1 : channel < 6 ? 0 : polynomial(at.as<double>());
                                       }),
                              Grid{size});
    return fitter.fit(Floats::zeros(executor(), size, 3), fitter.most_steps());
  };
  expect_values(fitted(linear), Double3::all(1), linear, 0, 5e-3);
  expect_values(fitted(cubic), Double3::all(1), cubic, 2, 5e-3);
}

VOLMATCH_ON_ALL_BACK_ENDS(SplineTest);

}  // namespace
}  // namespace volmatch::testing
