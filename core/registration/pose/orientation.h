// The direction of a gradient without its sign, and points that carry it.
#pragma once

#include "core/compute/view.h"
#include "core/registration/pose/scored_pose.h"

namespace volmatch {

constexpr int kOrientationChannels = 5;
/// An image of features has three more channels: the shares of a cell that are known, that lie in the subject, and that
/// are texture and no outline. Before it is sharpened, the last holds the features' mean length.
constexpr int kKnownChannel = 5, kSolidChannel = 6, kTextureChannel = 7, kStrengthChannel = 7, kFeatureChannels = 8;

/// Little if the place lies in air or, unless `flat_weight` is large, on an outline.
VM_INLINE float place_weight(FloatsIn features, Int3 at, float flat_weight) {
  return features(at, kSolidChannel) * (flat_weight + features(at, kTextureChannel));
}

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

  /// A list has a point at each x, in so many channels.
  static constexpr int kChannels = kOrientationChannels + 3;

  VM_INLINE static FeaturePoint load(FloatsIn list, int index) {
    return {list.vector({index, 0, 0}, kOrientationChannels), Orientation::load(list, {index, 0, 0})};
  }
  VM_INLINE void store(FloatsOut list, int index) const {
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel) list({index, 0, 0}, channel) = feature[channel];
    list.set_vector({index, 0, 0}, place, kOrientationChannels);
  }
};

/// A pose as it acts on feature points.
struct Placement {
  AffineMap<float> cell_from_point;
  Orientation columns[kOrientationChannels];

  /// For points around `middle`. `map` may scale and mirror.
  VM_INLINE static Placement of(const Affine& map, const Affine& cell_from_physical, Double3 middle) {
    Placement placement{(cell_from_physical * Affine{map.linear, map(middle)}).as<float>(), {}};
    const auto [x, y, z] = (map.linear * (1 / std::sqrt(squared_scale(map.linear)))).as<float>();
    const Orientation xx = Orientation::of(x, x), yy = Orientation::of(y, y);
    const Orientation mixed[3] = {Orientation::of(y, z), Orientation::of(z, x), Orientation::of(x, y)};
    placement.columns[1] = Orientation::of(z, z);
    constexpr float kOverRootThree = 0.57735027F;
    VM_UNROLL
    for (int channel = 0; channel < kOrientationChannels; ++channel) {
      placement.columns[0].values[channel] = kOverRootThree * (xx[channel] - yy[channel]);
      VM_UNROLL
      for (int pair = 0; pair < 3; ++pair)
        placement.columns[2 + pair].values[channel] = 2 * kOverRootThree * mixed[pair][channel];
    }
    return placement;
  }

  VM_INLINE Orientation turn(const Orientation& feature) const {
    Orientation turned{};
    VM_UNROLL
    for (int row = 0; row < kOrientationChannels; ++row) {
      turned.values[row] = columns[0][row] * feature[0];
      VM_UNROLL
      for (int column = 1; column < kOrientationChannels; ++column)
        turned.values[row] += columns[column][row] * feature[column];
    }
    return turned;
  }
};

}  // namespace volmatch
