// What corresponding points say about the pose, and about each other.
#pragma once

#include <span>

#include "core/registration/motion/rigid_maps.h"
#include "core/registration/settings.h"

namespace volmatch {

/// The matches with their moving points taken back through `pose`, so that what is left is a displacement in the fixed
/// volume.
std::vector<PointMatch> beyond_pose(const Affine& pose, std::span<const PointMatch> matches);

/// `pose`, or the simplest shift, turn, scaling or affine map after it that meets the points far better, as far as
/// `model` allows. What the points leave open stays as `pose` has it. They are not placed better than `voxel`.
Affine pose_of_points(const Affine& pose, std::span<const PointMatch> matches, Model model, double voxel);

/// How far the others usually miss one of the points, over the radius of their cloud. It is empty for fewer than three,
/// and 0 if they miss by no more than `tolerance`.
std::optional<double> disagreement_of(const Affine& pose, std::span<const PointMatch> matches, double voxel,
                                      double tolerance);

/// The places in `matches` of those that the others contradict, in rising order. If the points do not agree at all, as
/// when the two lists are in different orders, these are all.
std::vector<std::size_t> find_contradicted(const Affine& pose, std::span<const PointMatch> matches, double voxel,
                                           const Tuning& tuning);

/// `places` is in rising order.
std::vector<PointMatch> without_places(std::span<const PointMatch> matches, std::span<const std::size_t> places);

}  // namespace volmatch
