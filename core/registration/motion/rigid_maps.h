// Rigid maps from point matches, or from an axis and an angle.
#pragma once

#include <vector>

#include "core/geometry/vector.h"

namespace volmatch {

struct PointMatch {
  Double3 from, to;
};

struct RobustFit {
  Affine map;
  /// The number of matches that agree with it, counting near misses in part.
  double support = 0;
};

/// Of the sum of the products to · fromᵀ of centred points, this is their best rotation (Kabsch, 1976).
Mat3<double> nearest_rotation(const Mat3<double>& matrix);

/// Without `weights`, all matches count alike.
Affine least_squares_rigid(const std::vector<PointMatch>& matches, std::vector<double> weights = {});

/// The rigid map that most matches agree with to within `tolerance` (RANSAC, then reweighted least squares). Without
/// `turns` it only shifts.
RobustFit fit_rigid(const std::vector<PointMatch>& matches, double tolerance, bool turns);

/// The 24 that take axes to axes, the identity first.
std::vector<Mat3<double>> axis_rotations();
/// So many, spread evenly over all rotations (super-Fibonacci spirals; Alexa, CVPR 2022).
std::vector<Mat3<double>> even_rotations(int wanted);

/// The mean of their turns and of their stretches, each by itself, since the mean of turned matrices would shrink. It
/// takes `centre` to the mean of where they do.
Affine mean_of_maps(const std::vector<Affine>& maps, Double3 centre);

/// By `angle` radians about `axis` through `centre`.
Affine rotation_about(Double3 centre, Double3 axis, double angle);

/// Goes `share` of the way from the identity to `map`, as seen from `centre`. Part of a rigid map is rigid.
Affine part_of_map(const Affine& map, Double3 centre, double share);

}  // namespace volmatch
