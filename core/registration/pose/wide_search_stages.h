// Scores every shift of many turns of one volume's feature points over the other's features, in small integers.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/pose/orientation.h"

namespace volmatch {

/// A feature of length 1 becomes this long. The dot products of kMostSearchPoints then add up within 16 bits.
constexpr float kQuantisedLength = 11;
constexpr int kMostSearchPoints = 256;

VM_INLINE std::int16_t quantised(float value, float squared_length) {
  // Rounds by truncating a positive number, as every processor does alike.
  return std::int16_t(int(value * kQuantisedLength / greater(1.0F, std::sqrt(squared_length)) + 64.5F) - 64);
}

struct QuantiseFeatures {
  FloatsIn features;
  Int3 first;  ///< Of `out`. Outside the features nothing is known.
  View<std::int16_t> out;

  VM_INLINE void operator()(Int3 at) const {
    const bool inside = features.contains(first + at);
    Orientation feature{};
    for (int channel = 0; inside && channel < kOrientationChannels; ++channel)
      feature.values[channel] = features(first + at, channel);
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      out(at, channel) = quantised(feature[channel], feature.squared_length());
    out(at, kKnownChannel) = inside && features(first + at, kKnownChannel) > 0.5F ? 1 : 0;
  }
};

struct alignas(16) PlacedPoint {
  int offset;
  std::int16_t feature[kOrientationChannels];
};

/// Turns each point (x) by each placement (y), and rounds it to a cell.
struct PlacePoints {
  const FeaturePoint* points;
  const Placement* placements;
  Int3 reach, size;  ///< How far a point may lie from the middle, and the size of the quantised features.
  View<PlacedPoint> out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 place = placements[at.y].cell_from_point(points[at.x].place) + reach.as<float>() + 0.5F;
    const bool counts = least(place) >= 0 && least((reach * 2 + 1).as<float>() - place) > 0;
    const Orientation turned = placements[at.y].turn(points[at.x].feature);
    PlacedPoint placed{counts ? int(offset_of(place.as<int>(), size)) : 0, {}};
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel)
      placed.feature[channel] = counts ? quantised(turned[channel], turned.squared_length()) : 0;
    out(at) = placed;
  }
};

/// Over (shift along x, shift along y and z, placement): the sum of the dot products over the root of their number.
struct ScoreShifts {
  View<const std::int16_t> features;
  View<const PlacedPoint> points;
  int rows;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const std::int16_t* first = &features({at.x, at.y % rows, at.y / rows});
    const auto plane = int(count(features.size));
    std::int16_t sums[Lanes] = {}, known[Lanes] = {};
    for (int group = 0; group < points.size.x; group += 4) {
      VM_UNROLL
      for (int member = 0; member < 4; ++member) {
        const PlacedPoint point = points({group + member, at.z, 0});
        const std::int16_t* other = first + point.offset;
        VM_KEEP_LOOP
        for (int lane = 0; lane < Lanes; ++lane) {
          VM_UNROLL
          for (int channel = 0; channel < kOrientationChannels; ++channel)
            sums[lane] += point.feature[channel] * other[channel * plane + lane];
          // A quarter of the points tell the overlap well enough.
          if (member == 0) known[lane] += other[kKnownChannel * plane + lane];
        }
      }
    }
    // A sliver of overlap proves nothing.
    const int sliver = points.size.x / 8;
    for (int lane = 0; lane < Lanes; ++lane)
      out(at + Int3{lane, 0, 0}) = float(sums[lane]) / std::sqrt(float(4 * known[lane] + sliver));
  }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }
};

/// The best score of each column along y, and where it is.
struct BestInColumns {
  FloatsIn scores;
  FloatsOut out;

  VM_INLINE void operator()(Int3 column) const {
    float best = scores(column);
    int row = 0;
    for (int y = 1; y < scores.size.y; ++y) {
      const float score = scores({column.x, y, column.z});
      row = score > best ? y : row;
      best = greater(best, score);
    }
    out(column, 0) = best;
    out(column, 1) = float(row);
  }
};

VM_STAGE(QuantiseFeatures);
VM_STAGE(PlacePoints);
VM_STAGE(ScoreShifts);
VM_STAGE(BestInColumns);

}  // namespace volmatch
