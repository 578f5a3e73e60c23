// An affine map around a node, and the weighted sums from which it is fitted. Displacements count the nodes of level 1,
// and positions the nodes of the model's own level.
#pragma once

#include "core/registration/terms/normal_equations.h"

namespace volmatch {

/// What is gathered in windows: 1, NormalEquations about the displacement itself, the part of their force that comes
/// from the field, and the field.
struct Quantity {
  static constexpr int kOne = 0, kCurvature = 1, kForce = 7, kFieldForce = 10, kField = 13, kCount = 16;

  /// Whether its Moments are needed up to the second.
  VM_INLINE static constexpr bool is_weight(int quantity) { return quantity < kForce; }
  /// Where its Moments start.
  VM_INLINE static constexpr int channel(int quantity) { return 4 * quantity + 6 * lesser(quantity, int{kForce}); }
};

/// The sums of one Quantity times 1, times x, y and z, and for a weight also times their products.
struct Moments {
  static constexpr int kChannels = Quantity::channel(Quantity::kCount);
  float plain = 0;
  Float3 first;
  Symmetric<float> second{};

  VM_INLINE static Moments load(FloatsIn view, Int3 at, int quantity, bool is_weight) {
    const int channel = Quantity::channel(quantity);
    Moments own{view(at, channel), view.vector(at, channel + 1)};
    if (is_weight) own.second = {view.vector(at, channel + 4), view.vector(at, channel + 7)};
    return own;
  }
  VM_INLINE void store(FloatsOut view, Int3 at, int quantity, bool is_weight) const {
    const int channel = Quantity::channel(quantity);
    view(at, channel) = plain;
    view.set_vector(at, first, channel + 1);
    if (!is_weight) return;
    view.set_vector(at, second.diagonal, channel + 4);
    view.set_vector(at, second.mixed, channel + 7);
  }
  /// Adds those of a node of the next finer level, which lies at `place`.
  VM_INLINE void add(const Moments& child, Float3 place, float weight) {
    const Float3 own = child.first * 0.5F, moved = own + place * child.plain;
    const Symmetric<float> cross{place * (own + moved),
                                 {place.y * moved.z + place.z * own.y, place.z * moved.x + place.x * own.z,
                                  place.x * moved.y + place.y * own.x}};
    plain += weight * child.plain;
    first += moved * weight;
    second = second + (child.second * 0.25F + cross) * weight;
  }
};

/// Of the places in a window, along each axis.
constexpr float kWindowVariance = 0.22F;

/// The channel of Moments for the product of two of 1, x, y and z.
VM_INLINE constexpr int product_channel(int a, int b) { return a == 0 || b == 0 ? a + b : a == b ? 3 + a : 12 - a - b; }
/// The channel of NormalEquations for an entry of the curvature.
VM_INLINE constexpr int curvature_channel(int row, int column) { return row == column ? row : 6 - row - column; }

struct LocalModel {
  static constexpr int kChannels = 14;
  Float3 value;
  Mat3<float> slopes{{}, {}, {}};
  /// The expected squared length of the error in `value`, and in one column of `slopes`.
  float variance = 0, slope_variance = 0;

  VM_INLINE static LocalModel load(FloatsIn view, Int3 at) {
    return {view.vector(at), {view.vector(at, 3), view.vector(at, 6), view.vector(at, 9)}, view(at, 12), view(at, 13)};
  }
  VM_INLINE void store(FloatsOut view, Int3 at) const {
    view.set_vector(at, value);
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) view.set_vector(at, slopes[axis], 3 + 3 * axis);
    view(at, 12) = variance;
    view(at, 13) = slope_variance;
  }
  /// The same map for a node of the next finer level, which lies at `place`.
  VM_INLINE LocalModel for_child(Float3 place) const {
    return {value + slopes * place, slopes * 0.5F, variance + dot(place, place) * slope_variance / 2,
            slope_variance / 4};
  }
  VM_INLINE void add(const LocalModel& other, float weight) {
    value += other.value * weight;
    slopes = slopes + other.slopes * weight;
    variance += other.variance * weight;
    slope_variance += other.slope_variance * weight;
  }
  /// The coefficient of 1, x, y or z.
  VM_INLINE Float3 term(int index) const { return index == 0 ? value : slopes[index - 1]; }
};

/// The moment of one channel of the curvature, for the product of two of 1, x, y and z.
VM_INLINE float curvature_moment(FloatsIn moments, Int3 at, int a, int b, int channel) {
  return moments(at, Quantity::channel(Quantity::kCurvature + channel) + product_channel(a, b));
}
VM_INLINE Symmetric<float> curvature_moment(FloatsIn moments, Int3 at, int a, int b) {
  const auto entry = [&](int channel) { return curvature_moment(moments, at, a, b, channel); };
  return {{entry(0), entry(1), entry(2)}, {entry(3), entry(4), entry(5)}};
}

/// The force on one term that remains under `model`.
VM_INLINE Float3 remaining_force(FloatsIn moments, Int3 at, const LocalModel& model, int term,
                                 int first_quantity = Quantity::kForce) {
  const auto entry = [&](int quantity) { return moments(at, Quantity::channel(quantity) + term); };
  Float3 force{entry(first_quantity), entry(first_quantity + 1), entry(first_quantity + 2)};
  VM_UNROLL
  for (int other = 0; other < 4; ++other) force -= curvature_moment(moments, at, term, other) * model.term(other);
  return force;
}

/// Where a node lies, as seen from one of the next coarser level.
VM_INLINE Float3 place_in(Int3 parent, Int3 child) { return (child - parent * 2).as<float>() * 0.5F - 0.25F; }

/// The share of a node in a window that goes to its parent, and that it takes back.
VM_INLINE float window_weight(Float3 place) {
  return (1 - std::fabs(place.x)) * (1 - std::fabs(place.y)) * (1 - std::fabs(place.z));
}

/// The places of a window's four children along one axis.
VM_INLINE constexpr float place_of_child(int index) { return float(index) * 0.5F - 0.75F; }

/// Calls `visit(child, place, weight)` for the 4×4×4 nodes around `parent` on the next finer level, which has `size`.
/// A row's loads go out together, so a child past its end is the last again, with no weight.
template <class Visit>
VM_INLINE void for_children(Int3 parent, Int3 size, const Visit& visit) {
  const Int3 corner = parent * 2 - 1, first = greater(corner, Int3{}), end = lesser(corner + 4, size);
  for (int z = first.z; z < end.z; ++z) {
    for (int y = first.y; y < end.y; ++y) {
      VM_UNROLL
      for (int column = 0; column < 4; ++column) {
        const int x = clamped(corner.x + column, 0, size.x - 1);
        const Float3 place{place_of_child(column), place_of_child(y - corner.y), place_of_child(z - corner.z)};
        visit(Int3{x, y, z}, place, x == corner.x + column ? window_weight(place) : 0);
      }
    }
  }
}

}  // namespace volmatch
