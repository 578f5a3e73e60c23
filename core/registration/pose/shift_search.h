// Finds the best whole shift of feature points over a volume's features, for each of many placements.
#pragma once

#include "core/compute/image.h"
#include "core/geometry/grid.h"

namespace volmatch {

struct ScoredShift {
  Int3 cell;
  float score;
};

class ShiftSearch {
 public:
  /// Places among the cells are kept in 16 bits.
  static constexpr int kMostSide = 8000;

  /// The points' middle visits the cells of `visited`. Points that lie further from it than `reach` add nothing.
  ShiftSearch(const Floats& features, const Box& visited, Int3 reach);

  std::int64_t bytes_per_placement() const;
  /// For each list of points in turn, the best shift under each of `maps`, which act on physical lengths. A list's
  /// length is a multiple of four, up to kMostSearchPoints.
  std::vector<ScoredShift> run(std::span<const Floats> lists, std::span<const Mat3<double>> maps,
                               const Mat3<double>& cell_from_physical) const;

 private:
  Box visited_, stored_;
  Int3 reach_;
  Image<std::int16_t> cells_, shift_x_;
};

}  // namespace volmatch
