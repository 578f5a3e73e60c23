// A thin-plate spline through displacements at scattered points. In three dimensions its kernel is the distance.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/registration/motion/rigid_maps.h"

namespace volmatch {

/// The displacement at x is shift - Σ weight · |x - centre|. Far from all centres it tends to a constant.
struct PointSpline {
  std::vector<Double3> centres{}, weights{};
  Double3 shift{};
  /// For each centre: how far the spline through the others misses it, and that over what is to be expected there.
  std::vector<double> misses{}, surprises{};

  /// The time is cubic in the number of matches. `smoothing` is in units of their cloud's radius; 0 interpolates.
  static PointSpline through(std::span<const PointMatch> matches, double smoothing);
  /// For any number of matches, of which near ones are averaged if they are many. Without a `smoothing`, it takes the
  /// one under which they predict each other best.
  static PointSpline near(std::span<const PointMatch> matches, std::optional<double> smoothing);
};

/// The smoothing for points that are placed to within a voxel or two.
constexpr double kLightSmoothing = 0.1;

/// The places in `matches`, in groups that lie near each other and have at most `most_members`.
std::vector<std::vector<std::size_t>> group_by_place(std::span<const PointMatch> matches, std::size_t most_members);

}  // namespace volmatch
