#include "core/registration/pose/wide_search.h"

#include <algorithm>
#include <numbers>

#include "core/compute/filters.h"
#include "core/registration/pose/rigid_maps.h"
#include "core/registration/pose/wide_search_stages.h"

namespace volmatch {
namespace {

constexpr double kPi = std::numbers::pi;
/// A part's points lie within this many of its radii, but for a few.
constexpr double kReach = 1.7;

/// Smaller volumes get the time of one with so many voxels.
constexpr std::int64_t kLeastVoxels = 1 << 16;

/// No turn is further than about `angle` from one of so many.
int turns_within(double angle) { return int(1.5 * kPi / (angle - std::sin(angle))); }

}  // namespace

/// Of an elongated part only the middle counts, or its cells would be as long as it is wide.
double WideSearch::body_radius() const {
  const Double3 spread = part_extent.spread;
  const double middle_side = spread.x + spread.y + spread.z - least(spread) - greatest(spread);
  return lesser(part_extent.radius(), 2.5 * middle_side);
}

Box WideSearch::shifts(const Grid& cells) const {
  // Past the whole's structure by a third of the part's radius, which leaves a quarter of it overlapping.
  const Double3 past = Double3::all(0.4 * body_radius()) / cells.spacing();
  const Double3 middle = cells.index_from_physical()(whole_extent.middle),
                half = whole_extent.spread * 2.2 / cells.spacing();
  const Double3 low = greater(middle - half, Double3::all(-0.5)) - past;
  const Double3 high = lesser(middle + half, cells.size.as<double>() - 0.5) + past;
  const Int3 first = (low + 1000.5).as<int>() - 1000;
  return {first, (high + 1000.5).as<int>() - 999 - first};
}

double WideSearch::cell() const {
  const double affordable = lesser<double>(
      1e9 * tuning.most_search_gigasteps,
      tuning.search_steps_per_voxel * double(std::max({count(part.size(0)), count(whole.size(0)), kLeastVoxels})));
  double cell = greater(body_radius() / tuning.most_search_radius, part.spacing());
  for (; body_radius() > tuning.least_search_radius * cell; cell *= 1.05) {
    const double cells = double(count(shifts(whole.grid(0).scaled(Double3::all(cell / whole.spacing()))).size));
    const int maps = turns ? 2 * turns_within(tuning.turn_tolerance * cell / body_radius()) : 1;
    if (cells * maps * kMostSearchPoints <= affordable) break;
  }
  return cell;
}

std::vector<Mat3<double>> WideSearch::linear_maps(double cell) const {
  if (!turns) return {{}};
  const double tolerance = lesser(tuning.turn_tolerance * cell / body_radius(), 0.6);
  // Subjects lie along the scanner's axes far more often than not.
  std::vector<Mat3<double>> maps = axis_rotations();
  const std::size_t along_axes = maps.size();
  const Grid grid = part.grid(0);
  if (least(grid.size) < 4) {
    const int thin = grid.size.x == least(grid.size) ? 0 : grid.size.y == least(grid.size) ? 1 : 2;
    for (int step = 1; step < 72; ++step)
      maps.push_back(rotation_about({}, grid.physical_from_index.linear[thin], step * kPi / 36).linear);
  } else {
    for (const Mat3<double>& turn : even_rotations(turns_within(tolerance))) maps.push_back(turn);
  }
  const std::size_t unscaled = maps.size();
  for (std::size_t index = 0; index < unscaled; ++index) {
    const Mat3<double> turn = maps[index];
    maps.push_back(turn * -1.0);
    const bool is_slight = turn.x.x + turn.y.y + turn.z.z > 1 + 2 * std::cos(kPi / 6);
    if (!scales || !(index < along_axes || is_slight)) continue;
    for (const double scale : {1 / 1.44, 1 / 1.2, 1.2, 1.44}) maps.push_back(turn * scale);
  }
  return maps;
}

std::vector<ScoredPose> WideSearch::run(float flat_weight) const {
  const double wanted_cell = cell(), radius = body_radius();
  const FeatureImage other(whole, wanted_cell, 0, tuning);
  Executor& executor = other.values().executor();
  const Grid& cells = other.grid();
  const Double3 middle = part_extent.middle;
  const auto points = Image<FeaturePoint>::uploaded(
      executor, FeatureImage(part, wanted_cell, flat_weight, tuning)
                    .draw_points(kMostSearchPoints, middle, kReach * radius + wanted_cell / 2));
  Box visited = shifts(cells);
  // Narrower rows would not be vectorised.
  visited.size.x = greater(visited.size.x, kStageLanes);
  const Int3 reach = (Double3::all(kReach * radius * (scales ? 1.44 : 1)) / cells.spacing()).as<int>() + 1;
  const auto features = make_image<QuantiseFeatures, std::int16_t>(
      executor, visited.size + reach * 2, kKnownChannel + 1, other.values(), visited.first - reach);

  std::vector<Mat3<double>> maps = linear_maps(least(cells.spacing()));
  // A part that is very small beside the whole is tried in the likeliest turns only, which come first.
  const double affordable = 2e9 * tuning.most_search_gigasteps / double(count(visited.size) * kMostSearchPoints);
  maps.resize(std::size_t(clamped(affordable, 1.0, double(maps.size()))));
  const auto at_once = std::size_t(greater<std::int64_t>(
      1, lesser(part.tiler().buffer_bytes(), part.tiler().working_bytes()) / 4 / (4 * count(visited.size) + 4096)));
  std::vector<ScoredPose> poses(maps.size());
  for (std::size_t index = 0; index < maps.size(); ++index) poses[index].map.linear = maps[index];
  for (std::size_t first = 0; first < maps.size(); first += at_once) {
    const std::span<ScoredPose> batch = std::span(poses).subspan(first, lesser(at_once, maps.size() - first));
    const std::vector<Placement> placements = placements_of(batch, {cells.index_from_physical().linear}, {});
    const auto table = Image<Placement>::uploaded(executor, placements);
    const Int3 size{visited.size.x, visited.size.y * visited.size.z, int(placements.size())};
    const auto placed = make_image<PlacePoints, PlacedPoint>(executor, {kMostSearchPoints, size.z, 1}, 1, points.data(),
                                                             table.data(), reach, features.size());
    const Floats scores(executor, size), columns(executor, {size.x, 1, size.z}, 2);
    executor.run(size, ScoreShifts{features, placed, visited.size.y, scores}, 32);
    executor.run(columns.size(), BestInColumns{scores, columns}, size.y);
    const std::vector<float> values = columns.download();
    const FloatsIn best{values.data(), columns.size()};
    for (int index = 0; index < size.z; ++index) {
      const float* row = &best({0, 0, index});
      const Int3 column{int(std::max_element(row, row + size.x) - row), 0, index};
      const Int3 shift = voxel_at(column.x + std::int64_t(best(column, 1)) * size.x, visited.size);
      ScoredPose& pose = batch[index];
      pose.map.offset = cells.physical_from_index((visited.first + shift).as<double>()) - pose.map.linear * middle;
      pose.score = best(column);
    }
  }
  for (ScoredPose& pose : std::span(poses).first(lesser(axis_rotations().size(), poses.size())))
    pose.score *= tuning.axis_turn_bonus;
  return poses;
}

}  // namespace volmatch
