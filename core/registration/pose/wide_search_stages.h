// Scores every shift of many turns of one volume's feature points over the other's features, in small integers.
#pragma once

#include "core/compute/stage.h"
#include "core/compute/team.h"
#include "core/registration/pose/orientation.h"
#include "core/registration/prepare/descriptor.h"

namespace volmatch {

/// A feature of length 1 becomes this long. The dot products of kMostSearchPoints then add up within 16 bits.
constexpr float kQuantisedLength = 11;
constexpr int kMostSearchPoints = 256;

/// A signed byte for each channel up to `kKnownChannel`, and zeros.
struct alignas(8) QuantisedFeature {
  std::uint32_t words[2];

  VM_INLINE static QuantisedFeature of(const Orientation& feature, bool is_known) {
    const float longest = greater(1.0F, std::sqrt(feature.squared_length()));
    QuantisedFeature quantised{{0, std::uint32_t(is_known) << 8}};
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel) {
      // Rounds by truncating a positive number, as every processor does alike.
      const int value = int(feature[channel] * kQuantisedLength / longest + 64.5F) - 64;
      quantised.words[channel / 4] |= std::uint32_t(value & 255) << channel % 4 * 8;
    }
    return quantised;
  }
  VM_INLINE std::int16_t operator[](int channel) const {
    return std::int16_t(signed_byte(words[channel / 4], channel % 4));
  }
};

/// An image of quantised features. A CPU keeps a plane for each channel and multiplies many cells at once. A GPU keeps
/// a cell's bytes together in the same memory, and multiplies four channels at once.
struct QuantisedCells {
  static constexpr int kChannels = kKnownChannel + 1;
  View<std::int16_t> planes;

#ifdef __CUDA_ARCH__
  using Sum = int;
  VM_INLINE QuantisedFeature& cell(std::ptrdiff_t offset) const {
    return settled(reinterpret_cast<QuantisedFeature*>(planes.data))[int(offset)];
  }
  VM_INLINE QuantisedFeature load(std::ptrdiff_t offset) const {
    return load_input<const QuantisedFeature>(cell(offset));
  }
  VM_INLINE void store(std::ptrdiff_t offset, QuantisedFeature feature) const { cell(offset) = feature; }
  VM_INLINE Sum known(std::ptrdiff_t offset) const { return Sum(load(offset).words[1] >> 8); }
  VM_INLINE Sum dot(std::ptrdiff_t offset, QuantisedFeature feature) const {
    const QuantisedFeature own = load(offset);
    return add_dot_product(own.words[0], feature.words[0], add_dot_product(own.words[1], feature.words[1], 0));
  }
#else
  using Sum = std::int16_t;
  VM_INLINE void store(std::ptrdiff_t offset, QuantisedFeature feature) const {
    for (int channel = 0; channel < kChannels; ++channel) planes.plane(channel).data[offset] = feature[channel];
  }
  VM_INLINE Sum known(std::ptrdiff_t offset) const { return planes.plane(kKnownChannel).data[offset]; }
  VM_INLINE Sum dot(std::ptrdiff_t offset, QuantisedFeature feature) const {
    int sum = 0;
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      sum += feature[channel] * planes.plane(channel).data[offset];
    return Sum(sum);
  }
#endif
};

struct QuantiseFeatures {
  FloatsIn features;
  Int3 first;  ///< Of `out`. Outside the features nothing is known.
  QuantisedCells out;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 cell = first + at;
    out.store(offset_of(at, out.planes.size),
              features.contains(cell)
                  ? QuantisedFeature::of(Orientation::load(features, cell), features(cell, kKnownChannel) > 0.5F)
                  : QuantisedFeature{});
  }
};

/// Where a point lies among the quantised cells under the first shift. Its feature is not marked as known.
struct alignas(16) PlacedPoint {
  int offset;
  std::int16_t x, z;
  QuantisedFeature feature;
};

/// Turns each point (x) by each placement (y), and rounds it to a cell.
struct PlacePoints {
  const FeaturePoint* points;
  FloatsIn placements;
  Int3 reach;        ///< How far a point may lie from the middle.
  Int3 first_shift;  ///< Among the quantised cells,
  Int3 size;         ///< of which there are so many.
  View<PlacedPoint> out;

  VM_INLINE void operator()(Int3 at) const {
    const Placement placement(placements, at.y);
    const Float3 place = placement.cell_from_point(points[at.x].place) + reach.as<float>() + 0.5F;
    const bool counts = least(place) >= 0 && least((reach * 2 + 1).as<float>() - place) > 0;
    const Int3 cell = first_shift - reach + (counts ? place.as<int>() : Int3{});
    out(at) = {int(offset_of(cell, size)), std::int16_t(cell.x), std::int16_t(cell.z),
               counts ? QuantisedFeature::of(placement.turn(points[at.x].feature), false) : QuantisedFeature{}};
  }
};

/// Over (shift along x and y, shift along z, placement): the sum of the dot products over the root of their number.
/// The shifts of a slice lie like the cells, rows end to end, so that even short rows fill long vectors. The cells have
/// a border along y only: a point past a row's end is masked, and one past the last slice is skipped.
struct ScoreShifts {
  static constexpr int kCpuLanes = 64;
  QuantisedCells cells;
  View<const PlacedPoint> points;
  const std::int16_t* shift_x;  ///< For each x of the extent. Negative where there is no shift.
  FloatsOut out;

  static constexpr int reach() { return 0; }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const Int3 size = cells.planes.size;
    const int shift = at.y * size.y * size.x + at.x;
    const PlacedPoint* own = &points({0, at.z, 0});
    using Sum = QuantisedCells::Sum;
    using Unsigned = std::make_unsigned_t<Sum>;
    Sum x[Lanes], sums[Lanes] = {}, known[Lanes] = {};
    for (int lane = 0; lane < Lanes; ++lane) x[lane] = shift_x[at.x + lane];
    for (int group = 0; group < points.size.x; group += 4) {
      VM_UNROLL
      for (int member = 0; member < 4; ++member) {
        const PlacedPoint point = load_input(own[group + member]);
        const bool is_in_slices = unsigned(at.y + point.z) < unsigned(size.z);
        // A lone lane masks instead, so that the loads of its four points overlap.
        if (Lanes > 1 && !is_in_slices) continue;
        const std::ptrdiff_t first = is_in_slices ? shift + point.offset : 0;
        VM_KEEP_LOOP
        for (int lane = 0; lane < Lanes; ++lane) {
          const bool counts = is_in_slices & (Unsigned(x[lane] + point.x) < Unsigned(size.x));
          sums[lane] += select_bits<Sum>(counts, cells.dot(first + lane, point.feature), 0);
          // A quarter of the points tell the overlap well enough.
          if (member == 0) known[lane] += select_bits<Sum>(counts, cells.known(first + lane), 0);
        }
      }
    }
    // A sliver of overlap proves nothing.
    const int sliver = points.size.x / 8;
    for (int lane = 0; lane < Lanes; ++lane) {
      const float score = float(std::int16_t(sums[lane])) / std::sqrt(float(4 * known[lane] + sliver));
      out(at + Int3{lane, 0, 0}) = select_bits(x[lane] >= 0, score, std::numeric_limits<float>::lowest());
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
VM_STAGE(PlacePoints);
VM_STAGE(ScoreShifts);
VM_STAGE(BestInColumns);
VM_STAGE(ChooseShift);

}  // namespace volmatch
