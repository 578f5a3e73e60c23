// The precision step's fit against a dense solve, and against fields that are known.
#include "core/registration/precision/model_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/precision/lattice_sample.h"
#include "core/registration/precision/model_level.h"
#include "core/registration/precision/model_stages.h"
#include "core/registration/precision/ripples.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

constexpr Int3 kSize{41, 32, 30};

/// Each node sees the field along one random direction, as at an edge.
class ModelFitTest : public BackEndTest {
 protected:
  using Truth = std::function<Double3(Double3)>;

  Floats field_of(const Truth& truth) {
    return tabulate(executor(), kSize, 3, [&](Int3 at, int axis) { return truth(at.as<double>())[axis]; });
  }

  /// About changes to `field`.
  Floats equations_of(const Truth& truth, const Floats& field, double noise) {
    const HostImage slopes(uniform_noise(executor(), kSize, 3, 30, 1)),
        residuals(uniform_noise(executor(), kSize, 1, noise, 2)), start(field);
    std::vector<float> values(NormalEquations::kChannels * count(kSize));
    for (const Int3 at : voxels_of(kSize)) {
      const Float3 slope = slopes.view().vector(at),
                   change = truth(at.as<double>()).as<float>() - start.view().vector(at);
      NormalEquations{Symmetric<float>::outer(slope), slope * (dot(slope, change) + residuals(at))}.store(
          {values.data(), kSize}, at);
    }
    return Floats::uploaded(executor(), values.data(), kSize, NormalEquations::kChannels);
  }

  FittedField fit(const Truth& truth, const Floats& start, double noise, int round = 0) {
    return fit_models(Tiler(executor(), 1 << 30, 0, 0), equations_of(truth, start, noise), start, round, 1, {});
  }

  /// The root of the mean square, over the nodes where `counts` holds.
  static double error(
      const Floats& field, const Truth& truth, const std::function<bool(Int3)>& counts = [](Int3) { return true; }) {
    const HostImage found(field);
    double squares = 0, nodes = 0;
    for (const Int3 at : voxels_of(kSize)) {
      if (!counts(at)) continue;
      squares += squared(length(found.view().vector(at).as<double>() - truth(at.as<double>())));
      ++nodes;
    }
    return std::sqrt(squares / nodes);
  }
};

Double3 even_strain(Double3 p) { return {0.3 + 0.02 * p.x - 0.01 * p.z, -0.03 * p.y, 1 + 0.01 * p.x}; }
Double3 bent(Double3 p) {
  return even_strain(p) + Double3{0.002 * p.y * p.y, 0.001 * p.x * p.z, 0.3 * std::sin(p.x / 6)};
}

TEST_P(ModelFitTest, AWindowIsSolvedLikeItsDenseEquations) {
  const Floats none = Floats::zeros(executor(), kSize, 3), equations = equations_of(bent, none, 1);
  const Floats moments = gather_moments(gather_quantities(list_quantities(equations, none, {{}, kSize}, {})));
  constexpr float kRidge = 500;
  const Floats gains(executor(), moments.size(), 2);
  const HostImage found(make_image<SolveModels>(executor(), moments.size(), LocalModel::kChannels, moments,
                                                Floats::zeros(executor(), moments.size(), LocalModel::kChannels),
                                                kRidge, FloatsIn{}, gains));
  const HostImage own(equations);
  const Int3 window{3, 2, 4};
  // [1 3 3 1] / 4, twice.
  constexpr double kTaps[] = {1, 3, 6, 10, 12, 12, 10, 6, 3, 1};
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(12, 12);
  Eigen::VectorXd force = Eigen::VectorXd::Zero(12);
  for (const Int3 tap : voxels_of(Int3::all(10))) {
    const NormalEquations node = NormalEquations::load(own.view(), window * 4 - 3 + tap) *
                                 float(kTaps[tap.x] * kTaps[tap.y] * kTaps[tap.z] / 4096);
    const double basis[] = {1, (tap.x - 4.5) / 4, (tap.y - 4.5) / 4, (tap.z - 4.5) / 4};
    for (int row = 0; row < 12; ++row) {
      force(row) += basis[row / 3] * node.force[row % 3];
      for (int column = 0; column < 12; ++column)
        matrix(row, column) +=
            basis[row / 3] * basis[column / 3] * (node.curvature * Float3::unit(column % 3))[row % 3];
    }
  }
  for (int row = 0; row < 12; ++row) matrix(row, row) += row < 3 ? kRidge : kRidge * kWindowVariance;
  const Eigen::VectorXd expected = matrix.llt().solve(force);
  for (int row = 0; row < 12; ++row) EXPECT_NEAR(found(window, row), expected(row), 1e-4);
  EXPECT_NEAR(HostImage(gains)(window), expected.dot(force), 1e-3 * expected.dot(force));
}

TEST_P(ModelFitTest, AnEvenStrainIsPooledOverTheWholeVolume) {
  // One node alone is off by 0.03.
  const FittedField fitted = fit(even_strain, field_of(even_strain), 1);
  EXPECT_LT(error(fitted.nodes, even_strain), 0.001);
}

TEST_P(ModelFitTest, ABentFieldIsFollowedAndItsErrorPredicted) {
  const FittedField fitted = fit(bent, fit(bent, field_of(bent), 1).nodes, 1, 1);
  const double real = error(fitted.nodes, bent),
               predicted = std::sqrt(sum_channels(fitted.variance)[0] / double(count(kSize)));
  EXPECT_LT(real, 0.01);
  EXPECT_NEAR(std::log(predicted / real), 0, std::log(2));
}

TEST_P(ModelFitTest, AJumpStaysSharpAndLeavesTheRestPrecise) {
  const auto depth = [](Double3 p) { return 0.96 * p.x + 0.28 * p.y - 24; };
  const Truth cracked = [&](Double3 p) { return even_strain(p) + Double3{depth(p) > 0 ? 1.5 : 0, 0, 0}; };
  const FittedField fitted = fit(cracked, field_of(cracked), 1);
  EXPECT_LT(error(fitted.nodes, cracked, [&](Int3 at) { return std::abs(depth(at.as<double>())) < 2; }), 0.03);
  EXPECT_LT(error(fitted.nodes, cracked, [&](Int3 at) { return std::abs(depth(at.as<double>())) > 10; }), 0.003);
}

TEST_P(ModelFitTest, RipplesGoOnlyWhereTheVarianceExplainsThem) {
  const Floats variance = tabulate(executor(), kSize, 1, [](Int3, int) { return squared(0.01); });
  for (const double wavelength : {5, 12}) {
    const auto left_of = [&](double height) {
      const FittedField fitted{field_of([&](Double3 p) {
                                 return even_strain(p) + Double3{0, height * std::sin(6.283 * p.x / wavelength), 0};
                               }),
                               variance.shared()};
      remove_ripples(fitted, 1, {});
      return error(fitted.nodes, even_strain) / (height / std::sqrt(2));
    };
    EXPECT_LT(left_of(0.003), 0.5);
    EXPECT_GT(left_of(0.25), 0.95);
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(ModelFitTest);

TEST(Quantiles, AreThoseOfTheSortedValues) {
  std::mt19937 random(1);
  std::lognormal_distribution<float> spread(0, 3), narrow(0, 1e-5F);
  for (const int size : {1, 2, 37, 4096}) {
    for (auto* draw : {&spread, &narrow}) {
      std::vector<WeightedValue> values(size);
      double total = 0;
      for (WeightedValue& entry : values) total += (entry = {(*draw)(random), float(1 + random() % 9)}).weight;
      std::vector<WeightedValue> sorted = values;
      std::ranges::sort(sorted, {}, &WeightedValue::value);
      for (const double share : {0.0, 0.25, 0.5, 1.0}) {
        double sum = 0;
        const auto reaches = [&](const WeightedValue& entry) { return (sum += entry.weight) >= share * total; };
        EXPECT_EQ(quantile(values, share), std::ranges::find_if(sorted, reaches)->value);
      }
    }
  }
}

}  // namespace
}  // namespace volmatch::testing
