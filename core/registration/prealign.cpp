#include "core/registration/prealign.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <numbers>

#include "core/registration/linear_fit.h"
#include "core/registration/refinement.h"
#include "core/registration/similarity.h"
#include "core/registration/sparse_matcher.h"
#include "core/tune.h"

namespace volmatch {
namespace {

/// Turns of 22° about the twelve corners of an icosahedron come within 18° of every turn of up to 30°.
void add_turned(const Affine& start, const Grid& fixed, std::vector<Affine>& starts) {
  const double angle = tune("p_angle", 22) * std::numbers::pi / 180;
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
    const int steps = lesser(int(furthest / (1.5 * reach) + 0.5), 8);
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
    const RobustFit fit = fit_rigid(matches[index], tune("p_tol", 1.5) * matcher.cell_size());
    poses[index] = {poses[index].map * fit.map, fit.support};
  });
}

}  // namespace

Affine prealign(const ImagePair& pair, const std::optional<Affine>& initial, const Progress& progress) {
  int level = 0;
  while (pair.fixed.grid(level).voxels() > 30'000 || greatest(pair.fixed.grid(level).size) > tune("p_side", 44))
    ++level;
  const int radius = tune("p_radius", 5);
  const SparseMatcher matcher(pair, level, radius);

  std::vector<RobustFit> poses;
  for (const Affine& start :
       initial ? std::vector{*initial}
               : starting_poses(pair.fixed.grid(0), pair.moving.grid(0), radius * matcher.cell_size())) {
    poses.push_back({start});
  }
  improve(matcher, poses, progress.part(0, 0.7));
  if (tune("p_bygain", 0) > 0)
    for (RobustFit& pose : poses) pose.support = matcher.compare(pose.map).gain();
  for (auto& p : poses) TRACE("%.0f ", p.support);
  std::stable_sort(poses.begin() + 1, poses.end(), [](const auto& a, const auto& b) { return a.support > b.support; });
  poses.resize(std::min<std::size_t>(poses.size(), tune("p_keep", 5)));
  improve(matcher, poses, progress.part(0.7, 0.8));
  improve(matcher, poses, progress.part(0.8, 0.9));

  for (RobustFit& pose : poses)
    pose.map = refine_linear(pair, greater(0, level - int(tune("p_gnl", 1))), tune("p_gn", 0), Model::kRigid, pose.map);

  std::vector<RobustFit> best{poses.front()};
  double best_gain = -std::numeric_limits<double>::infinity();
  for (const RobustFit& pose : poses) {
    const double gain = matcher.compare(pose.map).gain();
    TRACE("\n support %.0f gain %.0f sim %.3f trace %.3f", pose.support, gain, matcher.compare(pose.map).similarity(),
          pose.map.linear.x.x + pose.map.linear.y.y + pose.map.linear.z.z);
    // The header's pose stays unless another is clearly better: a symmetric subject fits in many poses.
    if (gain > best_gain) {
      best_gain = &pose == poses.data() ? gain + 0.02 * std::abs(gain) : gain;
      best = {pose};
    }
  }
  if (level > 1 && tune("p_fine", 1) > 0.5) improve(SparseMatcher(pair, level - 1, 3), best, progress.part(0.9, 1));
  TRACE("\n level %d final support %.0f\n", level, best[0].support);
  return best.front().map;
}

}  // namespace volmatch
