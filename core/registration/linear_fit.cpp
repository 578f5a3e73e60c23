#include "core/registration/linear_fit.h"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <Eigen/SVD>
#include <random>

#include "core/image_ops.h"
#include "core/stages/spline_stages.h"

namespace volmatch {
namespace {

Eigen::Vector3d to_eigen(Double3 v) { return {v.x, v.y, v.z}; }
Double3 to_vector(const Eigen::Vector3d& v) { return {v.x(), v.y(), v.z()}; }
Mat3<double> to_matrix(const Eigen::Matrix3d& m) {
  return {to_vector(m.col(0)), to_vector(m.col(1)), to_vector(m.col(2))};
}

double agreement(const Affine& map, const PointMatch& match, double tolerance) {
  const Double3 miss = map(match.from) - match.to;
  return greater(0.0, 1 - dot(miss, miss) / squared(tolerance));
}

RobustFit rate(const Affine& map, const std::vector<PointMatch>& matches, double tolerance) {
  RobustFit fit{map};
  for (const PointMatch& match : matches) fit.support += agreement(map, match, tolerance);
  return fit;
}

Mat3<double> frame_of(Double3 a, Double3 b, Double3 c) {
  const Double3 along = (b - a) / length(b - a);
  const Double3 normal = cross(along, c - a) / length(cross(along, c - a));
  return {along, cross(normal, along), normal};
}

/// NaN for points on a line, which no match agrees with.
Affine through_three(const PointMatch& a, const PointMatch& b, const PointMatch& c) {
  const Mat3<double> turn = frame_of(a.to, b.to, c.to) * frame_of(a.from, b.from, c.from).transposed();
  return {turn, (a.to + b.to + c.to - turn * (a.from + b.from + c.from)) / 3};
}

/// Kabsch's fit, with each match weighted by its agreement with `guess`.
Affine reweighted(const Affine& guess, const std::vector<PointMatch>& matches, double tolerance) {
  double total = 0;
  PointMatch mean;
  for (const PointMatch& match : matches) {
    const double weight = agreement(guess, match, tolerance);
    total += weight;
    mean = {mean.from + match.from * weight, mean.to + match.to * weight};
  }
  if (total == 0) return guess;
  mean = {mean.from / total, mean.to / total};
  // The identity settles turns that the matches leave open.
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Identity() * squared(tolerance);
  for (const PointMatch& match : matches) {
    covariance += agreement(guess, match, tolerance) * to_eigen(match.to - mean.to) *
                  to_eigen(match.from - mean.from).transpose();
  }
  const Eigen::JacobiSVD<Eigen::Matrix3d> svd(covariance, Eigen::ComputeFullU | Eigen::ComputeFullV);
  const Mat3<double> u = to_matrix(svd.matrixU()), v = to_matrix(svd.matrixV());
  const Mat3<double> turn =
      u * Mat3<double>::diagonal({1, 1, u.determinant() * v.determinant() < 0 ? -1.0 : 1.0}) * v.transposed();
  return {turn, mean.to - turn * mean.from};
}

}  // namespace

RobustFit fit_rigid(const std::vector<PointMatch>& matches, double tolerance) {
  if (matches.empty()) return {};
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): results must repeat.
  const auto any = [&] { return matches[random() % matches.size()]; };
  RobustFit best = rate({}, matches, tolerance);
  for (int trial = 0; trial < 400; ++trial) {
    const PointMatch a = any(), b = any(), c = any();
    const RobustFit fit = rate(trial % 8 == 0 ? Affine{{}, a.to - a.from} : through_three(a, b, c), matches, tolerance);
    if (fit.support > best.support) best = fit;
  }
  for (int round = 0; round < 6; ++round) best.map = reweighted(best.map, matches, tolerance);
  return rate(best.map, matches, tolerance);
}

Floats pool_evidence(const Floats& evidence) {
  Floats pooled(evidence.executor(), halved(evidence.size()), Evidence::kChannels);
  evidence.executor().run(pooled.all_slices(), PoolEvidence{evidence, pooled});
  return pooled;
}

Affine fit_to_evidence(const Floats& evidence, const Grid& grid, Model model) {
  Floats pooled;
  Grid cells = grid;
  while (cells.voxels() > 2048) {
    cells = cells.scaled(Double3::all(2));
    pooled = pool_evidence(pooled ? pooled : evidence);
  }
  const std::vector<float> values = (pooled ? pooled : evidence).download();

  // The unknowns are the 3×4 matrix that takes (position / radius, 1) to a physical displacement.
  const Double3 centre = grid.centre();
  const double radius = length(grid.size.as<double>() * grid.spacing()) / 2;
  const Mat3<double> nodes_from_physical = grid.index_from_physical().linear;
  Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(12, 12);
  Eigen::VectorXd force = Eigen::VectorXd::Zero(12);
  for (std::int64_t index = 0; index < cells.voxels(); ++index) {
    const Int3 at = voxel_at(index, cells.size);
    const Evidence own = Evidence::load({values.data(), cells.size}, at);
    const Symmetric<double> in_nodes{own.curvature.diagonal.as<double>(), own.curvature.mixed.as<double>()};
    const Mat3<double> curvature = nodes_from_physical.transposed() * Mat3<double>{in_nodes * nodes_from_physical.x,
                                                                                   in_nodes * nodes_from_physical.y,
                                                                                   in_nodes * nodes_from_physical.z};
    const Double3 pull = nodes_from_physical.transposed() * own.force.as<double>();
    const Double3 position = (cells.physical_from_index(at.as<double>()) - centre) / radius;
    const double basis[4] = {position.x, position.y, position.z, 1};
    for (int row = 0; row < 12; ++row) {
      force(row) += basis[row / 3] * pull[row % 3];
      for (int column = 0; column < 12; ++column)
        normal(row, column) += basis[row / 3] * basis[column / 3] * curvature[column % 3][row % 3];
    }
  }
  if (!(normal.trace() > 0)) return {};
  normal.diagonal().array() += 1e-5 * normal.trace();

  Eigen::MatrixXd freedoms = Eigen::MatrixXd::Identity(12, 12);
  if (model == Model::kRigid) {
    freedoms = freedoms.rightCols(6).eval();
    for (int axis = 0; axis < 3; ++axis) {
      for (int row = 0; row < 9; ++row)
        freedoms(row, axis) = cross(Double3::unit(axis), Double3::unit(row / 3))[row % 3];
    }
  }
  const Eigen::MatrixXd reduced = freedoms.transpose().lazyProduct(normal.lazyProduct(freedoms).eval());
  const Eigen::VectorXd solution = reduced.ldlt().solve(freedoms.transpose().lazyProduct(force).eval());
  const auto triple = [&](Eigen::Index first) { return to_vector(solution.segment<3>(first)); };
  if (model == Model::kRigid) {
    return Affine{{}, triple(3)} * rotation_about(centre, triple(0), length(triple(0)) / radius);
  }
  const Mat3<double> change = Mat3<double>{triple(0), triple(3), triple(6)} * (1 / radius);
  // Images that do not match can ask for anything, even a mirror image.
  if (length(change.x) + length(change.y) + length(change.z) > 0.9) return {};
  return {Mat3<double>{} + change, triple(9) - change * centre};
}

Affine rotation_about(Double3 centre, Double3 axis, double angle) {
  if (angle == 0) return {};
  const Mat3<double> turn = to_matrix(Eigen::AngleAxisd(angle, to_eigen(axis).normalized()).toRotationMatrix());
  return {turn, centre - turn * centre};
}

}  // namespace volmatch
