// The thin-plate solve against a dense one, and the eigenvectors that its uncertainty needs.
#include <Eigen/Cholesky>

#include "core/compute/filters.h"
#include "core/fields/tensor.h"
#include "core/registration/precision/bending_solver.h"
#include "core/registration/precision/knot_stages.h"
#include "core/registration/terms/normal_equations.h"
#include "tests/support/analytic_images.h"
#include "tests/support/back_ends.h"

namespace volmatch::testing {
namespace {

using BendingTest = BackEndTest;

TEST_P(BendingTest, ConvergesToTheDenseSolution) {
  const Int3 size{21, 4, 3};
  const Penalty penalty{.bending = 0.7F, .stretching = 0.1F};
  const HostImage draws(uniform_noise(executor(), size, 6, 1, 4));
  std::vector<float> values(NormalEquations::kChannels * count(size));
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(3 * count(size), 3 * count(size));
  Eigen::VectorXd force(3 * count(size));
  const auto penalise = [&](double weight, const std::vector<std::pair<Int3, double>>& stencil) {
    if (!std::ranges::all_of(stencil, [&](const auto& tap) { return draws.view().contains(tap.first); })) return;
    for (const auto& [row, row_tap] : stencil) {
      for (const auto& [column, column_tap] : stencil)
        matrix.block<3, 3>(3 * offset_of(row, size), 3 * offset_of(column, size)).diagonal().array() +=
            weight * row_tap * column_tap;
    }
  };
  for (const Int3 at : voxels_of(size)) {
    NormalEquations{Symmetric<float>::outer(draws.view().vector(at)), draws.view().vector(at, 3)}.store(
        {values.data(), size}, at);
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t row = 3 * offset_of(at, size) + axis;
      force(row) = draws(at, 3 + axis);
      for (int other = 0; other < 3; ++other) matrix(row, row - axis + other) += draws(at, axis) * draws(at, other);
      const Int3 step = Int3::unit(axis), across = Int3::unit((axis + 1) % 3);
      penalise(penalty.stretching, {{at, -1}, {at + step, 1}});
      penalise(penalty.bending, {{at - step, 1}, {at, -2}, {at + step, 1}});
      penalise(2 * penalty.bending, {{at, 1}, {at + step, -1}, {at + across, -1}, {at + step + across, 1}});
    }
  }
  const Eigen::VectorXd expected = matrix.llt().solve(force);

  const Floats equations = Floats::uploaded(executor(), values.data(), size, NormalEquations::kChannels);
  const Floats origin = Floats::zeros(executor(), size, 3),
               shares = tabulate(executor(), size, 1, [](Int3, int) { return 1; });
  const Floats edges = make_image<MarkEdges>(executor(), size, 3, origin, Floats::zeros(executor(), size), 1.0F);
  const HostImage found(
      solve_bending({equations, origin, edges, shares, penalty}, uniform_noise(executor(), size, 3, 1, 5), 120));
  for (const Int3 at : voxels_of(size)) {
    for (int axis = 0; axis < 3; ++axis) ASSERT_NEAR(found(at, axis), expected(3 * offset_of(at, size) + axis), 2e-3);
  }
}

VOLMATCH_ON_ALL_BACK_ENDS(BendingTest);

TEST(PrincipalAxes, AreEigenvectorsAlsoOfSingularMatrices) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (int draw = 0; draw < 100; ++draw) {
    Symmetric<double> matrix{};
    for (int rank = 0; rank < draw % 5; ++rank)
      matrix = matrix + Symmetric<double>::outer({normal(random), normal(random), normal(random)});
    const PrincipalAxes<double> principal = principal_axes(matrix.full());
    EXPECT_NEAR(principal.axes.determinant(), 1, 1e-9);
    for (int axis = 0; axis < 3; ++axis)
      EXPECT_LT(length(matrix * principal.axes[axis] - principal.axes[axis] * principal.values[axis]), 1e-6);
  }
}

}  // namespace
}  // namespace volmatch::testing
