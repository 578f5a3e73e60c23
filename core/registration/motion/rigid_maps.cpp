#include "core/registration/motion/rigid_maps.h"

#include <Eigen/Geometry>
#include <Eigen/SVD>
#include <algorithm>
#include <complex>
#include <numbers>
#include <random>

namespace volmatch {
namespace {

Eigen::Vector3d to_eigen(Double3 v) { return {v.x, v.y, v.z}; }
Eigen::Matrix3d to_eigen(const Mat3<double>& m) {
  return (Eigen::Matrix3d() << to_eigen(m.x), to_eigen(m.y), to_eigen(m.z)).finished();
}
Double3 to_vector(const Eigen::Vector3d& v) { return {v.x(), v.y(), v.z()}; }
Mat3<double> to_matrix(const Eigen::Matrix3d& m) {
  return {to_vector(m.col(0)), to_vector(m.col(1)), to_vector(m.col(2))};
}

double agreement(const Affine& map, const PointMatch& match, double tolerance) {
  const Double3 miss = map(match.from) - match.to;
  return greater(0.0, 1 - dot(miss, miss) * (1 / squared(tolerance)));
}

std::vector<double> agreements(const Affine& map, const std::vector<PointMatch>& matches, double tolerance) {
  std::vector<double> shares(matches.size());
  std::ranges::transform(matches, shares.begin(),
                         [=](const PointMatch& match) { return agreement(map, match, tolerance); });
  return shares;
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

/// Kabsch's fit. `prior` is the weight of no turn, which settles turns that the matches leave open.
Affine weighted_fit(const std::vector<PointMatch>& matches, const std::vector<double>& weights, double prior) {
  double total = 0;
  PointMatch mean;
  for (std::size_t index = 0; index < matches.size(); ++index) {
    total += weights[index];
    mean = {mean.from + matches[index].from * weights[index], mean.to + matches[index].to * weights[index]};
  }
  mean = {mean.from / total, mean.to / total};
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Identity() * prior;
  for (std::size_t index = 0; index < matches.size(); ++index) {
    covariance +=
        weights[index] * to_eigen(matches[index].to - mean.to) * to_eigen(matches[index].from - mean.from).transpose();
  }
  const Mat3<double> turn = nearest_rotation(to_matrix(covariance));
  return {turn, mean.to - turn * mean.from};
}

Affine reweighted(const Affine& guess, const std::vector<PointMatch>& matches, double tolerance) {
  const std::vector<double> weights = agreements(guess, matches, tolerance);
  return std::ranges::max(weights) > 0 ? weighted_fit(matches, weights, squared(tolerance)) : guess;
}

}  // namespace

Mat3<double> nearest_rotation(const Mat3<double>& matrix) {
  const Eigen::JacobiSVD<Eigen::Matrix3d> svd(to_eigen(matrix), Eigen::ComputeFullU | Eigen::ComputeFullV);
  const Mat3<double> u = to_matrix(svd.matrixU()), v = to_matrix(svd.matrixV());
  return u * Mat3<double>::diagonal({1, 1, u.determinant() * v.determinant() < 0 ? -1.0 : 1.0}) * v.transposed();
}

Affine mean_of_maps(const std::vector<Affine>& maps, Double3 centre) {
  const double share = 1 / double(maps.size());
  Mat3<double> turns = Mat3<double>::diagonal({}), stretch = turns;
  Double3 moved_centre;
  for (const Affine& map : maps) {
    const Mat3<double> turn = nearest_rotation(map.linear);
    turns = turns + turn;
    stretch = stretch + turn.transposed() * map.linear * share;
    moved_centre += map(centre) * share;
  }
  const Mat3<double> linear = nearest_rotation(turns) * stretch;
  return {linear, moved_centre - linear * centre};
}

Affine least_squares_rigid(const std::vector<PointMatch>& matches, std::vector<double> weights) {
  weights.resize(matches.size(), 1);
  return weighted_fit(matches, weights, 1e-12);
}

RobustFit fit_rigid(const std::vector<PointMatch>& matches, double tolerance, bool turns) {
  if (matches.empty()) return {};
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): results must repeat.
  const auto any = [&] { return matches[random() % matches.size()]; };
  // So many trials miss a right triple once in two hundred times, down to a quarter of the matches right. Matches are
  // rough, so even among right ones a few dozen are tried.
  const auto trials_for = [&](double support) {
    return clamped(6 / std::pow(greater(support, 1.0) / double(matches.size()), 3), 40.0, 400.0);
  };
  // Most trials are far off, which a sample of the matches already shows.
  constexpr std::size_t kSampled = 128;
  std::vector<PointMatch> sample;
  for (std::size_t index = 0; index < matches.size(); index += divide_up(matches.size(), kSampled))
    sample.push_back(matches[index]);
  RobustFit best = rate({}, matches, tolerance);
  for (int trial = 0; trial < trials_for(best.support); ++trial) {
    const PointMatch a = any(), b = any(), c = any();
    const Affine map = trial % 8 == 0 || !turns ? Affine{{}, a.to - a.from} : through_three(a, b, c);
    if (rate(map, sample, tolerance).support / double(sample.size()) < 0.5 * best.support / double(matches.size()))
      continue;
    if (const RobustFit fit = rate(map, matches, tolerance); fit.support > best.support) best = fit;
  }
  for (int round = 0; round < 6 && turns; ++round) best.map = reweighted(best.map, matches, tolerance);
  return rate(best.map, matches, tolerance);
}

std::vector<Mat3<double>> axis_rotations() {
  std::vector<Mat3<double>> rotations;
  const auto direction = [](int index) { return Double3::unit(index / 2) * (index % 2 == 0 ? 1.0 : -1.0); };
  for (int x = 0; x < 6; ++x) {
    for (int y = 0; y < 6; ++y) {
      if (x / 2 != y / 2) rotations.push_back({direction(x), direction(y), cross(direction(x), direction(y))});
    }
  }
  return rotations;
}

std::vector<Mat3<double>> even_rotations(int wanted) {
  constexpr double kPsi = 1.533751168755204;  // The root of x⁴ = x + 4.
  // Both angles grow evenly, so products take the place of sines.
  std::complex first = std::polar(1.0, std::numbers::pi / std::numbers::sqrt2),
               second = std::polar(1.0, std::numbers::pi / kPsi);
  const std::complex first_step = first * first, second_step = second * second;
  std::vector<Mat3<double>> rotations(wanted);
  for (int index = 0; index < wanted; ++index, first *= first_step, second *= second_step) {
    const double share = (index + 0.5) / wanted;
    const std::complex inner = std::sqrt(share) * first, outer = std::sqrt(1 - share) * second;
    rotations[index] =
        to_matrix(Eigen::Quaterniond(inner.imag(), inner.real(), outer.imag(), outer.real()).toRotationMatrix());
  }
  return rotations;
}

Affine rotation_about(Double3 centre, Double3 axis, double angle) {
  if (angle == 0) return {};
  const Mat3<double> turn = to_matrix(Eigen::AngleAxisd(angle, to_eigen(axis).normalized()).toRotationMatrix());
  return {turn, centre - turn * centre};
}

Affine part_of_map(const Affine& map, Double3 centre, double share) {
  std::vector<PointMatch> axes{{}};
  for (int axis = 0; axis < 3; ++axis)
    axes.insert(axes.end(), {{Double3::unit(axis), map.linear[axis]}, {-Double3::unit(axis), -map.linear[axis]}});
  const Mat3<double> turn = least_squares_rigid(axes).linear, stretch = turn.transposed() * map.linear;
  const Eigen::AngleAxisd rotation(to_eigen(turn));
  const Mat3<double> linear = rotation_about({}, to_vector(rotation.axis()), share * rotation.angle()).linear *
                              (Mat3<double>{} * (1 - share) + stretch * share);
  return {linear, centre + (map(centre) - centre) * share - linear * centre};
}

}  // namespace volmatch
