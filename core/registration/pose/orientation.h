// The direction of a gradient without its sign, and points that carry it.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

constexpr int kOrientationChannels = 5;
/// An image of features has these two channels after them. Before it is sharpened it has three.
constexpr int kKnownChannel = 5, kWeightChannel = 6;
constexpr int kSolidChannel = 6, kStrengthChannel = 7;

/// A traceless symmetric matrix in an orthonormal basis.
struct Orientation {
  float values[kOrientationChannels];

  /// The traceless symmetric part of a·bᵀ, scaled so that a unit vector with itself has length 1.
  VM_INLINE static Orientation of(Float3 a, Float3 b) {
    constexpr float kHalfRootThree = 0.8660254F;
    const Float3 diagonal = a * b;
    return {{kHalfRootThree * (diagonal.x - diagonal.y), diagonal.z - 0.5F * (diagonal.x + diagonal.y),
             kHalfRootThree * (a.y * b.z + a.z * b.y), kHalfRootThree * (a.z * b.x + a.x * b.z),
             kHalfRootThree * (a.x * b.y + a.y * b.x)}};
  }
  VM_INLINE static Orientation load(FloatsIn features, Int3 at) {
    return {{features(at, 0), features(at, 1), features(at, 2), features(at, 3), features(at, 4)}};
  }
  VM_INLINE float operator[](int channel) const { return values[channel]; }
  VM_INLINE float squared_length() const {
    return squared(values[0]) + squared(values[1]) + squared(values[2]) + squared(values[3]) + squared(values[4]);
  }
};

struct FeaturePoint {
  Float3 place;  ///< From the middle of all points.
  Orientation feature;
};

/// A pose as it acts on feature points.
struct Placement {
  AffineMap<float> cell_from_point;
  Orientation columns[kOrientationChannels];

  /// A table has a placement at each x, in so many channels.
  static constexpr int kChannels = 12 + kOrientationChannels * kOrientationChannels;

  VM_INLINE Placement(FloatsIn table, int index) {
    const Int3 at{index, 0, 0};
    cell_from_point = {{table.vector(at, 0), table.vector(at, 3), table.vector(at, 6)}, table.vector(at, 9)};
    VM_UNROLL
    for (int entry = 0; entry < kChannels - 12; ++entry)
      columns[entry / kOrientationChannels].values[entry % kOrientationChannels] = table(at, 12 + entry);
  }
  VM_INLINE void store(FloatsOut table, Int3 at) const {
    VM_UNROLL
    for (int column = 0; column < 3; ++column) table.set_vector(at, cell_from_point.linear[column], 3 * column);
    table.set_vector(at, cell_from_point.offset, 9);
    VM_UNROLL
    for (int entry = 0; entry < kChannels - 12; ++entry)
      table(at, 12 + entry) = columns[entry / kOrientationChannels][entry % kOrientationChannels];
  }

  /// `rotation` may also mirror.
  VM_INLINE Placement(const AffineMap<float>& cell_from_point, const Mat3<float>& rotation)
      : cell_from_point(cell_from_point) {
    const auto [x, y, z] = rotation;
    const Orientation xx = Orientation::of(x, x), yy = Orientation::of(y, y);
    const Orientation mixed[3] = {Orientation::of(y, z), Orientation::of(z, x), Orientation::of(x, y)};
    columns[1] = Orientation::of(z, z);
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel) {
      columns[0].values[channel] = (xx[channel] - yy[channel]) / std::sqrt(3.0F);
      for (int pair = 0; pair < 3; ++pair)
        columns[2 + pair].values[channel] = 2 * mixed[pair][channel] / std::sqrt(3.0F);
    }
  }

  VM_INLINE Orientation turn(const Orientation& feature) const {
    Orientation turned{};
    VM_UNROLL
    for (int column = 0; column < kOrientationChannels; ++column) {
      VM_UNROLL
      for (int row = 0; row < kOrientationChannels; ++row) turned.values[row] += columns[column][row] * feature[column];
    }
    return turned;
  }
};

}  // namespace volmatch
