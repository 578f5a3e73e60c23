#include "core/registration/pose/shift_search.h"

#include "core/compute/filters.h"
#include "core/registration/pose/wide_search_stages.h"

namespace volmatch {
namespace {

/// The cells that points can reach, in rows no shorter than those of the shifts. Along y there is a border, which also
/// holds what the masked reads past a row's end fall on.
Box cells_to_store(Int3 size, const Box& visited, Int3 reach) {
  const Int3 first = lesser(greater(visited.first - reach, Int3{}), size - 1);
  Box box{first, greater(lesser(visited.end() + reach, size) - first, Int3{visited.size.x, 1, 1})};
  const int overrun = reach.x + std::abs(visited.first.x - first.x) + ScoreShifts::kCpuLanes;
  const int border = reach.y + divide_up(overrun, box.size.x);
  box.first.y = visited.first.y - border;
  box.size.y = visited.size.y + 2 * border;
  box.first.z -= QuantisedCells::kSpareSlices;
  box.size.z += QuantisedCells::kSpareSlices;
  return box;
}

}  // namespace

ShiftSearch::ShiftSearch(const Floats& features, const Box& visited, Int3 reach)
    : visited_(visited),
      stored_(cells_to_store(features.size(), visited, reach)),
      reach_(reach),
      cells_(features.executor(), stored_.size, QuantisedCells::kChannels) {
  features.executor().run(stored_.size, QuantiseFeatures{features, stored_.first, {cells_}});
  const int shifts = divide_up(stored_.size.x * visited.size.y, ScoreShifts::kCpuLanes) * ScoreShifts::kCpuLanes;
  std::vector<std::int16_t> shift_x(shifts, -1);
  for (int y = 0; y < visited.size.y; ++y) {
    for (int x = 0; x < visited.size.x; ++x) shift_x[y * stored_.size.x + x] = std::int16_t(x);
  }
  shift_x_ = Image<std::int16_t>::uploaded(features.executor(), shift_x);
}

std::int64_t ShiftSearch::bytes_per_placement() const {
  return std::int64_t(sizeof(float) * (shift_x_.values() * (visited_.size.z + 2)) + sizeof(Placement) +
                      sizeof(PlacedPoint) * kMostSearchPoints);
}

std::vector<ScoredShift> ShiftSearch::run(std::span<const Floats> lists, std::span<const Mat3<double>> maps,
                                          const Mat3<double>& cell_from_physical) const {
  Executor& executor = cells_.executor();
  const Int3 each{int(maps.size()), 1, 1}, size{shift_x_.size().x, visited_.size.z, each.x};
  const auto placements = make_image<PlaceMaps, Placement>(
      executor, each, 1, Image<Mat3<double>>::uploaded(executor, maps.data(), each).data(), cell_from_physical);
  const Floats scores(executor, size), columns(executor, {size.x, 1, size.z}, 2);
  const Image<BestShift> best(executor, each, int(lists.size()));
  for (int list = 0; list < best.channels(); ++list) {
    const Floats& points = lists[list];
    const auto placed =
        make_image<PlacePoints, PlacedPoint>(executor, {points.size().x, each.x, 1}, 1, points, placements.data(),
                                             reach_, visited_.first - stored_.first, stored_.size);
    executor.run(divide_up(size, Int3{1, kShiftSlices, 1}), ScoreShifts{{cells_}, placed, shift_x_.data(), scores},
                 128);
    executor.run(columns.size(), BestInColumns{scores, columns}, size.y);
    executor.run(each, ChooseShift{columns, best.view().plane(list)}, size.x);
  }
  std::vector<ScoredShift> found;
  found.reserve(best.values());
  for (const auto [score, in_slice, z] : best.download())
    found.push_back({visited_.first + Int3{in_slice % stored_.size.x, in_slice / stored_.size.x, z}, score});
  return found;
}

}  // namespace volmatch
