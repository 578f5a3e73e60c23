// The relaxation sweeps against a dense solve of the same equations.
#include <Eigen/Cholesky>

#include "core/registration/refine/solver.h"
#include "core/registration/terms/normal_equations.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using SolverTest = BackEndTest;

TEST_P(SolverTest, ConvergesToTheDenseSolution) {
  const Int3 size{19, 4, 3};
  constexpr float kDamping = 0.005F;
  const HostImage draws(uniform_noise(executor(), size, 7, 1, 4));
  const auto equations_at = [&](Int3 at) {
    return NormalEquations{Symmetric<float>::outer(draws.view().vector(at)), draws.view().vector(at, 3)};
  };
  std::vector<float> values(NormalEquations::kChannels * count(size));
  for (const Int3 at : voxels_of(size)) equations_at(at).store({values.data(), size}, at);
  const Floats equations = Floats::uploaded(executor(), values.data(), size, NormalEquations::kChannels);
  const Floats field = uniform_noise(executor(), size, 3, 0.3, 5);
  const Floats stiffness = tabulate(executor(), size, 1, [&](Int3 at, int) { return 1 + 0.8 * draws(at, 6); });

  const HostImage start(field), bonds(stiffness);
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Identity(3 * count(size), 3 * count(size)) * kDamping;
  Eigen::VectorXd force = Eigen::VectorXd::Zero(3 * count(size));
  for (const Int3 at : voxels_of(size)) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t row = 3 * offset_of(at, size) + axis;
      force(row) = equations_at(at).force[axis];
      for (int other = 0; other < 3; ++other) matrix(row, row - axis + other) += draws(at, axis) * draws(at, other);
      for (int face = 0; face < 6; ++face) {
        const Int3 next = at + face_step(face);
        if (!start.view().contains(next)) continue;
        const double weight = (bonds(at) + bonds(next)) / 2;
        matrix(row, row) += weight;
        matrix(row, 3 * offset_of(next, size) + axis) -= weight;
        force(row) += weight * (start(next, axis) - start(at, axis));
      }
    }
  }
  const Eigen::VectorXd expected = matrix.llt().solve(force);

  Tuning tuning;
  tuning.equation_smoothing = 0, tuning.sweeps = 100;
  const HostImage found(solve_update(equations.shared(), field, stiffness, 0, tuning));
  double squares = 0;
  for (const Int3 at : voxels_of(size)) {
    for (int axis = 0; axis < 3; ++axis) squares += squared(found(at, axis) - expected(3 * offset_of(at, size) + axis));
  }
  // Each block's inverse is damped by a thousandth of its trace, which the smooth part of the solution feels most.
  EXPECT_LT(std::sqrt(squares), 0.02 * expected.norm());
}

TEST_P(SolverTest, TheDilationWeightEvensOutAChangeOfVolumeAndLeavesAShear) {
  const Int3 size{40, 6, 6};
  const auto steps_at_crest = [&](int moving_axis, float growth) {
    const Floats wave = tabulate(
        executor(), size, 3, [&](Int3 at, int axis) { return axis == moving_axis ? std::cos((at.x - 20) / 3.0) : 0; });
    Tuning tuning;
    tuning.sweeps = 1;
    tuning.dilation_growth = growth;
    return HostImage(solve_update(Floats::zeros(executor(), size, NormalEquations::kChannels), wave,
                                  Floats::zeros(executor(), size), 1, tuning))({20, 3, 3}, moving_axis);
  };
  // The second central difference of the wave, over a damping of half the weight.
  EXPECT_NEAR(steps_at_crest(0, 0), -2 * squared(std::sin(1 / 3.0)), 0.01);
  // Two of the crest's six neighbours have this dilation, with opposite signs, and the others have none.
  const double dilation = squared(std::sin(1 / 3.0)), pressure = dilation * (1 + 30 * squared(dilation));
  EXPECT_NEAR(steps_at_crest(0, 30), -pressure / (0.5 + 30 * squared(pressure) / 3), 0.003);
  EXPECT_EQ(steps_at_crest(1, 30), 0);
}

VOLMATCH_ON_ALL_BACK_ENDS(SolverTest);

}  // namespace
}  // namespace volmatch::testing
