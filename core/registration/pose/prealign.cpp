#include "core/registration/pose/prealign.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <numbers>

#include "core/registration/pose/rigid_maps.h"
#include "core/registration/pose/sparse_matcher.h"
#include "core/registration/quality/similarity.h"

namespace volmatch {
namespace {

/// Turns of 22° about the twelve corners of an icosahedron come within 18° of every turn of up to 30°.
void add_turned(const Affine& start, const Grid& fixed, std::vector<Affine>& starts) {
  const double angle = 22 * std::numbers::pi / 180;
  std::vector<Double3> axes;
  const Double3 extent = fixed.size.as<double>() * fixed.spacing();
  if (least(fixed.size) < 8) {
    const int thin = extent.x == least(extent) ? 0 : extent.y == least(extent) ? 1 : 2;
    axes.push_back(fixed.physical_from_index.linear[thin]);
  } else {
    for (int index = 0; index < 6; ++index) {
      axes.push_back(Double3::unit(index / 2) * std::numbers::phi +
                     Double3::unit((index / 2 + 1) % 3) * (index % 2 * 2.0 - 1));
    }
  }
  starts.push_back(start);
  for (const Double3 axis : axes) {
    for (const double sign : {-1, 1}) starts.push_back(start * rotation_about(fixed.centre(), axis, sign * angle));
  }
}

/// The header's pose first. `reach` is how far a search finds its way.
std::vector<Affine> starting_poses(const Grid& fixed, const Grid& moving, double reach) {
  std::vector<Affine> starts;
  const Double3 apart = moving.centre() - fixed.centre();
  const Affine centred{{}, apart};
  const auto extent_along = [](const Grid& grid, Double3 direction) {
    const Double3 sides = grid.physical_from_index.linear.transposed() * direction * grid.size.as<double>();
    return std::abs(sides.x) + std::abs(sides.y) + std::abs(sides.z);
  };
  if (length(apart) < reach / 2) {
    add_turned({}, fixed, starts);
  } else {
    const Double3 direction = apart / length(apart);
    if (2 * length(apart) < extent_along(fixed, direction) + extent_along(moving, direction))
      add_turned({}, fixed, starts);
    add_turned(centred, fixed, starts);
  }
  // One volume may be a part of the other, or both may cover different parts of the subject.
  for (int axis = 0; axis < 3; ++axis) {
    const Double3 direction = fixed.physical_from_index.linear[axis] / fixed.spacing()[axis];
    const double own = extent_along(fixed, direction), other = extent_along(moving, direction);
    const double furthest = std::max(own, other) / 2;
    const int steps = lesser(int(std::round(furthest / (1.5 * reach))), 8);
    const double stride = std::max(1.5 * reach, furthest / 8);
    for (int step = -steps; step <= steps; ++step) {
      if (step != 0) starts.push_back({{}, apart + direction * (step * stride)});
    }
  }
  return starts;
}

/// Moves each pose to where most of its block matches point.
void improve(const SparseMatcher& matcher, std::vector<RobustFit>& poses, const Progress& progress) {
  std::vector<std::vector<PointMatch>> matches;
  for (const RobustFit& pose : poses) {
    matches.push_back(matcher.match(pose.map));
    progress(double(matches.size()) / double(poses.size()));
  }
  tbb::parallel_for(std::size_t{0}, poses.size(), [&](std::size_t index) {
    const RobustFit fit = fit_rigid(matches[index], 1.5 * matcher.cell_size());
    poses[index] = {poses[index].map * fit.map, fit.support};
  });
}

}  // namespace

Affine prealign(const ImagePair& pair, const std::optional<Affine>& initial, const Progress& progress) {
  int level = 0;
  // With fewer cells a wrong pose can look as good as the right one.
  while (pair.fixed.grid(level + 1).voxels() >= pair.tuning.pose_cells || greatest(pair.fixed.grid(level).size) > 96)
    ++level;
  constexpr int kRadius = 5;
  const SparseMatcher matcher(pair, level, kRadius);

  std::vector<RobustFit> poses;
  for (const Affine& start :
       initial ? std::vector{*initial}
               : starting_poses(pair.fixed.grid(0), pair.moving.grid(0), kRadius * matcher.cell_size())) {
    poses.push_back({start});
  }
  improve(matcher, poses, progress.part(0, 0.7));
  // The first start and the four best others go on.
  std::stable_sort(poses.begin() + 1, poses.end(), [](const auto& a, const auto& b) { return a.support > b.support; });
  poses.resize(std::min<std::size_t>(poses.size(), 5));
  improve(matcher, poses, progress.part(0.7, 0.85));
  improve(matcher, poses, progress.part(0.85, 1));

  // The first start stays unless another is clearly better: a symmetric subject fits in many poses.
  Affine best = poses.front().map;
  double best_gain = matcher.compare(best).gain();
  best_gain += 0.02 * std::abs(best_gain);
  for (const RobustFit& pose : std::span(poses).subspan(1)) {
    if (const double gain = matcher.compare(pose.map).gain(); gain > best_gain) {
      best_gain = gain;
      best = pose.map;
    }
  }
  return best;
}

}  // namespace volmatch
