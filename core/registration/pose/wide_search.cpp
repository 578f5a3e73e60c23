#include "core/registration/pose/wide_search.h"

#include <algorithm>
#include <numbers>

#include "core/registration/motion/rigid_maps.h"
#include "core/registration/pose/quantised_cells.h"
#include "core/registration/pose/shift_search.h"

namespace volmatch {
namespace {

constexpr double kPi = std::numbers::pi;

/// No turn is further than about `angle` from one of so many.
int turns_within(double angle) { return int(1.5 * kPi / (angle - std::sin(angle))); }

}  // namespace

double WideSearch::body_radius() const {
  const Double3 spread = part_extent.spread;
  const double middle_side = spread.x + spread.y + spread.z - least(spread) - greatest(spread);
  return lesser(part_extent.radius(), tuning.most_elongation * middle_side);
}

Box WideSearch::shifts(const Grid& cells) const {
  const Double3 past = Double3::all(tuning.overhang * body_radius()) / cells.spacing();
  const Double3 middle = cells.index_from_physical()(whole_extent.middle),
                half = whole_extent.spread * tuning.whole_spreads / cells.spacing();
  const Double3 low = greater(middle - half, Double3::all(-0.5)) - past;
  const Double3 high = lesser(middle + half, cells.size.as<double>() - 0.5) + past;
  const Int3 first = (low + 1000.5).as<int>() - 1000;
  return {first, (high + 1000.5).as<int>() - 999 - first};
}

double WideSearch::cell() const {
  const double affordable =
      lesser<double>(1e9 * tuning.most_search_gigasteps,
                     tuning.search_steps_per_voxel * double(greater(count(part.size(0)), count(whole.size(0)))));
  const double longest_side = greatest(whole.size(0).as<double>() * whole.grid(0).spacing());
  double cell =
      std::max({body_radius() / tuning.most_search_radius, part.spacing(), longest_side / ShiftSearch::kMostSide});
  for (; body_radius() > tuning.least_search_radius * cell; cell *= 1.05) {
    const double cells = double(count(shifts(whole.grid(0).scaled(Double3::all(cell / whole.spacing()))).size));
    const int maps = turns ? 2 * turns_within(tuning.turn_tolerance * cell / body_radius()) : 1;
    if (cells * maps * kMostSearchPoints <= affordable) break;
  }
  return cell;
}

std::vector<Mat3<double>> WideSearch::linear_maps(double cell) const {
  if (!turns) return {{}};
  const double tolerance = lesser(tuning.turn_tolerance * cell / body_radius(), kPi / 4);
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
  maps.reserve(2 * unscaled + 4 * along_axes);
  const double step = tuning.size_step;
  for (std::size_t index = 0; index < unscaled; ++index) {
    const Mat3<double> turn = maps[index];
    maps.push_back(turn * -1.0);
    if (!scales || index >= along_axes) continue;
    for (const double scale : {1 / squared(step), 1 / step, step, squared(step)}) maps.push_back(turn * scale);
  }
  return maps;
}

std::vector<Floats> WideSearch::draw_points(Executor& executor, double cell,
                                            const std::vector<float>& flat_weights) const {
  const FeatureImage own(part, cell, tuning);
  const double radius = tuning.search_point_reach * body_radius() + cell / 2;
  std::vector<Floats> lists(flat_weights.size());
  std::ranges::transform(flat_weights, lists.begin(), [&](float flat_weight) {
    return Tiler::move_to(executor, own.draw_points(kMostSearchPoints, part_extent.middle, radius, flat_weight));
  });
  return lists;
}

std::vector<std::vector<ScoredPose>> WideSearch::run(const std::vector<float>& flat_weights) const {
  const double wanted_cell = cell(), reach = tuning.search_point_reach * body_radius();
  const FeatureImage other(whole, wanted_cell, tuning);
  Executor& executor = other.values().executor();
  const Grid& cells = other.grid();
  const Double3 middle = part_extent.middle;
  const Box visited = shifts(cells);
  const double scaled_reach = reach * (scales ? squared(tuning.size_step) : 1);
  const ShiftSearch search(other.values(), visited, (Double3::all(scaled_reach) / cells.spacing()).as<int>() + 1);
  const std::vector<Floats> points = draw_points(executor, wanted_cell, flat_weights);

  const std::vector<Mat3<double>> maps = linear_maps(least(cells.spacing()));
  // A part that is very small beside the whole is tried in the likeliest turns only, which come first.
  const double affordable = 2e9 * tuning.most_search_gigasteps / double(count(visited.size) * kMostSearchPoints);
  const auto tried = std::size_t(clamped(affordable, 1.0, double(maps.size())));
  const std::int64_t room = lesser(part.tiler().buffer_bytes(), part.tiler().working_bytes()) / 4;
  const auto at_once = std::size_t(greater<std::int64_t>(1, room / search.bytes_per_placement()));

  std::vector<std::vector<ScoredPose>> found(points.size());
  for (std::size_t first = 0; first < tried; first += at_once) {
    const auto batch = std::span(maps).subspan(first, lesser(at_once, tried - first));
    const std::vector<ScoredShift> best = search.run(points, batch, cells.index_from_physical().linear);
    auto shift = best.begin();
    for (std::vector<ScoredPose>& poses : found) {
      poses.reserve(tried);
      for (const Mat3<double>& map : batch) {
        const auto [cell, score] = *shift++;
        poses.push_back({{map, cells.physical_from_index(cell.as<double>()) - map * middle}, double(score)});
      }
    }
  }
  return found;
}

}  // namespace volmatch
