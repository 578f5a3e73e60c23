#include "core/registration/motion/linear_fit.h"

#include <Eigen/Cholesky>

#include "core/compute/filters.h"
#include "core/registration/motion/linear_stages.h"
#include "core/registration/motion/rigid_maps.h"

namespace volmatch {
namespace {

/// What is left once a node has moved along `axis` to where it fits best: the Schur complement. A little of that
/// direction stays, so that the pose is still determined along it.
NormalEquations with_free_axis(const NormalEquations& equations, int axis) {
  constexpr float kFreeShare = 0.85F;
  const Float3 coupling = equations.curvature * Float3::unit(axis);
  if (!(coupling[axis] > 0)) return equations;
  return equations + NormalEquations{Symmetric<float>::outer(coupling), coupling * equations.force[axis]} *
                         (-kFreeShare / coupling[axis]);
}

/// Frees `axis` in each cell. A cell that still asks for a large move lies on an outline that the two contrasts show
/// at different places. Such cells would pull the pose aside, and so count less.
void leave_axis_to_field(FloatsOut cells, int axis) {
  // As a share of the mean move.
  constexpr double kHalvingMove = 0.25;
  std::vector<NormalEquations> left(count(cells.size));
  std::vector<double> moves(left.size());
  double move_sum = 0, curvature_sum = 0;
  for (std::size_t index = 0; index < left.size(); ++index) {
    left[index] = with_free_axis(
        NormalEquations::load({cells.data, cells.size}, voxel_at(std::int64_t(index), cells.size)), axis);
    const double curvature = left[index].curvature.trace();
    moves[index] = curvature > 0 ? length(left[index].force) / curvature : 0;
    move_sum += moves[index] * curvature, curvature_sum += curvature;
  }
  if (!(move_sum > 0)) return;
  for (std::size_t index = 0; index < left.size(); ++index) {
    const double weight = 1 / (1 + squared(moves[index] / (kHalvingMove * move_sum / curvature_sum)));
    (left[index] * float(weight)).store(cells, voxel_at(std::int64_t(index), cells.size));
  }
}

/// The sums over all cells of their equations times each product of two of (x, y, z, 1), for a position relative to
/// `centre` in units of `radius`. Only the products of a term with those before it are filled.
struct MomentsOfEquations {
  Symmetric<double> curvatures[4][4]{};
  Double3 forces[4]{};

  MomentsOfEquations(FloatsIn equations, const Grid& cells, Double3 centre, double radius) {
    for (int row = 0; row < cells.size.y * cells.size.z; ++row) {
      for (Int3 at{0, row % cells.size.y, row / cells.size.y}; at.x < cells.size.x; ++at.x)
        add(NormalEquations::load(equations, at), (cells.physical_from_index(at.as<double>()) - centre) * (1 / radius));
    }
  }

  void add(const NormalEquations& own, Double3 position) {
    const Symmetric<double> curvature{own.curvature.diagonal.as<double>(), own.curvature.mixed.as<double>()};
    const double basis[4] = {position.x, position.y, position.z, 1};
    VM_UNROLL
    for (int first = 0; first < 4; ++first) {
      forces[first] += own.force.as<double>() * basis[first];
      VM_UNROLL
      for (int second = 0; second <= first; ++second)
        curvatures[first][second] = curvatures[first][second] + curvature * (basis[first] * basis[second]);
    }
  }
};

}  // namespace

bool is_large_strain(const Mat3<double>& linear, const Tuning& tuning) {
  const Mat3<double> strain = (linear.transposed() * linear - Mat3<double>{}) * 0.5;
  return length(Double3{length(strain.x), length(strain.y), length(strain.z)}) >= tuning.large_strain;
}

Floats pool_equations(const Floats& equations, int rounds) {
  if (rounds <= 0) return equations.shared();
  Floats pooled(equations.executor(), halved(equations.size()), NormalEquations::kChannels);
  equations.executor().run(pooled.all_slices(), PoolEquations{equations, pooled});
  return pool_equations(pooled, rounds - 1);
}

int poolings_for_fit(Int3 nodes) { return count(nodes) > 2048 ? 1 + poolings_for_fit(halved(nodes)) : 0; }

Affine fit_linear(const Floats& equations, const Grid& grid, int poolings, Model model, std::optional<int> free_axis) {
  const int more = poolings_for_fit(equations.size());
  const Grid cells = grid.scaled(Double3::all(1 << (poolings + more)));
  std::vector<float> values = pool_equations(equations, more).download();
  if (free_axis) leave_axis_to_field({values.data(), cells.size}, *free_axis);

  // The unknowns are the 3×4 matrix that takes (position / radius, 1) to a physical displacement.
  const Double3 centre = grid.centre();
  const double radius = length(grid.size.as<double>() * grid.spacing()) / 2;
  const Mat3<double> nodes_from_physical = grid.index_from_physical().linear;
  const MomentsOfEquations moments({values.data(), cells.size}, cells, centre, radius);
  Eigen::MatrixXd normal(12, 12);
  Eigen::VectorXd force(12);
  for (int column = 0; column < 12; ++column) {
    const Double3 move = nodes_from_physical[column % 3];
    force(column) = dot(move, moments.forces[column / 3]);
    for (int row = column; row < 12; ++row) {
      normal(row, column) = normal(column, row) =
          dot(nodes_from_physical[row % 3], moments.curvatures[row / 3][column / 3] * move);
    }
  }
  if (!(normal.trace() > 0)) return {};
  normal.diagonal().array() += 1e-5 * normal.trace();

  Eigen::MatrixXd freedoms = Eigen::MatrixXd::Identity(12, 12);
  if (model == Model::kTranslation) freedoms = freedoms.rightCols(3).eval();
  if (model == Model::kRigid) {
    freedoms = freedoms.rightCols(6).eval();
    for (int axis = 0; axis < 3; ++axis) {
      for (int row = 0; row < 9; ++row)
        freedoms(row, axis) = cross(Double3::unit(axis), Double3::unit(row / 3))[row % 3];
    }
  }
  const Eigen::MatrixXd reduced = freedoms.transpose().lazyProduct(normal.lazyProduct(freedoms).eval());
  const Eigen::VectorXd solution = reduced.ldlt().solve(freedoms.transpose().lazyProduct(force).eval());
  const auto triple = [&](Eigen::Index first) {
    return Double3{solution(first), solution(first + 1), solution(first + 2)};
  };
  if (model == Model::kTranslation) return {{}, triple(0)};
  if (model == Model::kRigid) {
    return Affine{{}, triple(3)} * rotation_about(centre, triple(0), length(triple(0)) / radius);
  }
  const Mat3<double> change = Mat3<double>{triple(0), triple(3), triple(6)} * (1 / radius);
  // Images that do not match can ask for anything, even a mirror image.
  if (length(change.x) + length(change.y) + length(change.z) > 0.9) return {};
  return {Mat3<double>{} + change, triple(9) - change * centre};
}

}  // namespace volmatch
