// Scores every shift of many turns of one volume's feature points over the other's features, in small integers.
#pragma once

#include "core/compute/stage.h"
#include "core/compute/team.h"
#include "core/registration/pose/quantised_cells.h"

namespace volmatch {

struct QuantiseFeatures {
  FloatsIn features;
  Int3 first;  ///< Of `out`. Outside the features nothing is known.
  QuantisedCells out;

  VM_INLINE void operator()(Int3 at) const {
    out.store(int(offset_of(at, out.planes.size)), [&](int slice) {
      const Int3 cell = first + at + Int3{0, 0, slice};
      return features.contains(cell)
                 ? QuantisedFeature::of(Orientation::load(features, cell), features(cell, kKnownChannel) > 0.5F)
                 : QuantisedFeature{};
    });
  }
};

/// The placement of each linear map, with the points' middle at cell zero.
struct PlaceMaps {
  const Mat3<double>* maps;
  Mat3<double> cell_from_physical;
  View<Placement> out;

  VM_INLINE void operator()(Int3 at) const { out(at) = Placement::of({maps[at.x]}, {cell_from_physical}, {}); }
};

/// Turns each point (x) by each placement (y), and rounds it to a cell.
struct PlacePoints {
  FloatsIn points;
  const Placement* placements;
  Int3 reach;        ///< How far a point may lie from the middle.
  Int3 first_shift;  ///< Among the quantised cells,
  Int3 size;         ///< of which there are so many.
  View<PlacedPoint> out;

  VM_INLINE void operator()(Int3 at) const {
    const Placement& placement = placements[at.y];
    const FeaturePoint point = FeaturePoint::load(points, at.x);
    const Float3 place = placement.cell_from_point(point.place) + reach.as<float>() + 0.5F;
    const bool counts = bool(int(least(place) >= 0) & int(least((reach * 2 + 1).as<float>() - place) > 0));
    const Int3 cell = first_shift - reach + place.as<int>() * int(counts);
    const auto factor = QuantisedCells::factor(QuantisedFeature::of(placement.turn(point.feature), false));
    PlacedPoint& placed = out(at);
    placed.offset = (cell.z * size.y + cell.y) * size.x + cell.x;
    placed.x_and_z = cell.z * 65536 + (cell.x & 65535);
    VM_UNROLL
    for (int word = 0; word < 2; ++word) placed.factor.words[word] = select_bits(counts, factor.words[word], 0U);
  }
};

/// Over (shift along x and y, kShiftSlices shifts along z, placement): the sum of the dot products over the root of
/// their number. The shifts of a slice lie like the cells, rows end to end, so that even short rows fill long vectors.
/// The cells have a border along y only: a point past a row's end is masked, and one past the last slice is skipped.
struct ScoreShifts {
  static constexpr int kCpuLanes = 32;
  QuantisedCells cells;
  View<const PlacedPoint> points;
  const std::int16_t* shift_x;  ///< For each x of the extent. Negative where there is no shift.
  FloatsOut out;

  static constexpr int reach() { return 0; }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const int first_z = at.y * kShiftSlices;
    ShiftSums<Lanes> sums{
        cells, int(offset_of({at.x, 0, first_z}, cells.planes.size)), first_z, out.size.y - first_z, {}};
    for (int lane = 0; lane < Lanes; ++lane) sums.x[lane] = shift_x[at.x + lane];
    const PlacedPoint* own = &points({0, at.z, 0});
    for (int group = 0; group < points.size.x; group += 4) {
      // A quarter of the points tell the overlap well enough.
      VM_UNROLL
      for (int member = 0; member < 4; ++member) sums.add(load_input(own[group + member]), member == 0);
    }
    // A sliver of overlap proves nothing.
    const int sliver = points.size.x / 8;
    VM_UNROLL
    for (int slice = 0; slice < kShiftSlices; ++slice) {
      if (slice >= sums.slices) break;
      float* scores = &out({at.x, first_z + slice, at.z});
      for (int lane = 0; lane < Lanes; ++lane) {
        const float score = float(sums.products[slice][lane]) / std::sqrt(float(4 * sums.known[slice][lane] + sliver));
        scores[lane] = select_bits(sums.x[lane] >= 0, score, std::numeric_limits<float>::lowest());
      }
    }
  }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
};

/// The best score of each column along y, and where it is.
struct BestInColumns {
  FloatsIn scores;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  template <int Lanes>
  VM_INLINE void run(Int3 column) const {
    float best[Lanes], rows[Lanes] = {};
    for (int lane = 0; lane < Lanes; ++lane) best[lane] = scores(column + Int3{lane, 0, 0});
    for (int y = 1; y < scores.size.y; ++y) {
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const float score = scores(column + Int3{lane, y, 0});
        rows[lane] = score > best[lane] ? float(y) : rows[lane];
        best[lane] = greater(best[lane], score);
      }
    }
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) out(column + Int3{lane, 0, 0}, 0) = best[lane];
    VM_KEEP_LOOP
    for (int lane = 0; lane < Lanes; ++lane) out(column + Int3{lane, 0, 0}, 1) = rows[lane];
  }
  VM_INLINE void operator()(Int3 column) const { run<1>(column); }
};

struct BestShift {
  float score;
  int in_slice, z;
};

/// The best of each placement's columns.
struct ChooseShift {
  static constexpr bool kByTeam = true;
  FloatsIn columns;
  View<BestShift> out;

  VM_INLINE void operator()(Int3 placement) const {
    const float* scores = &columns({0, 0, placement.x});
    int own = 0;
    for (int x = Team::member(); x < columns.size.x; x += Team::kSize) own = scores[x] > scores[own] ? x : own;
    const float score = -Team::least(-scores[own]);
    const int best = Team::least(scores[own] == score ? own : columns.size.x);
    if (Team::member() == 0) out(placement) = {score, best, int(columns({best, 0, placement.x}, 1))};
  }
};

VM_STAGE(QuantiseFeatures);
VM_STAGE(PlaceMaps);
VM_STAGE(PlacePoints);
VM_STAGE(ScoreShifts);
VM_STAGE(BestInColumns);
VM_STAGE(ChooseShift);

}  // namespace volmatch
