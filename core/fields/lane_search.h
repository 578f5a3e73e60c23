// The usual case of the search for a point's source, for several points at once.
#pragma once

#include "core/fields/field_map.h"
#include "core/fields/lanes.h"

namespace volmatch {

/// Newton's method for as long as each whole step helps. `SourceSearch` takes the points that this leaves unsolved.
/// A lane that has ended stays as it is, so no lane's result depends on the others.
template <int Lanes>
class LaneSearch {
 public:
  /// For each lane: the source, the square of how far it misses, and how it moves if the target moves by `stride`.
  Points<Lanes> sources, steps;
  double squares[Lanes];

  VM_INLINE LaneSearch() {
    for (std::int64_t& cell : loaded_) cell = -1;
  }

  VM_INLINE void solve(const FieldMap& map, const Points<Lanes>& targets, const Points<Lanes>& guesses,
                       Double3 stride) {
    // A neighbour's answer needs two or three, and the affine fit about five.
    constexpr int kMostLooks = 8;
    sources = guesses;
    for (double& square : to_beat_) square = std::numeric_limits<double>::infinity();
    for (int look = 0, moved = 1; look < kMostLooks && moved != 0; ++look) {
      load_cells(map);
      moved = 0;
      VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) moved += int(advance(map, lane, targets[lane], stride));
    }
  }
  VM_INLINE bool has_solved(const FieldMap& map, int lane) const {
    return (squares[lane] <= squared(map.tolerance)) & (to_beat_[lane] >= 0);
  }

 private:
  /// Most steps stay within their cell.
  VM_INLINE void load_cells(const FieldMap& map) {
    int x[Lanes], y[Lanes], z[Lanes];
    std::int64_t cells[Lanes];
    int changed = 0;
    VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) {
      const Int3 cell = map.cell_of(sources[lane]);
      x[lane] = cell.x, y[lane] = cell.y, z[lane] = cell.z;
      cells[lane] = offset_of(cell, map.vectors.size);
      changed += int(cells[lane] != loaded_[lane]);
    }
    for (int lane = 0; lane < Lanes && changed != 0; ++lane) {
      if (cells[lane] == loaded_[lane]) continue;
      const Int3 cell{x[lane], y[lane], z[lane]};
      if (!map.holds(cell)) {
        to_beat_[lane] = -1;
        continue;
      }
      loaded_[lane] = cells[lane];
      const FieldMap::Corners corners = map.corners_of(cell);
      VM_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        VM_UNROLL
        for (int axis = 0; axis < 3; ++axis) corners_[corner][axis][lane] = corners(corner)[axis];
      }
    }
  }

  /// Returns whether it took a step.
  VM_INLINE bool advance(const FieldMap& map, int lane, Double3 target, Double3 stride) {
    const Double3 source = sources[lane];
    const FieldMap::Local local = map.at(source, 0, [&](int corner) {
      return Float3{corners_[corner][0][lane], corners_[corner][1][lane], corners_[corner][2][lane]};
    });
    const Mat3<double> back = local.derivative.inverse();
    const Double3 miss = target - local.place, next = source + back * miss;
    const double square = dot(miss, miss);
    const bool moves = (square > squared(map.tolerance)) & (square < to_beat_[lane]);
    sources.put(lane, {moves ? next.x : source.x, moves ? next.y : source.y, moves ? next.z : source.z});
    steps.put(lane, back * stride);
    squares[lane] = square;
    to_beat_[lane] = moves ? SourceSearch::kLeastGain * square : to_beat_[lane];
    return moves;
  }

  /// Negative if the map's window lacks the cell.
  double to_beat_[Lanes];
  std::int64_t loaded_[Lanes];
  float corners_[8][3][Lanes] = {};
};

}  // namespace volmatch
