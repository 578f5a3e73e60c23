// Sums the nodes' equations in ever larger windows.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/precision/local_model.h"

namespace volmatch {

/// Each Quantity, on so many nodes that every window has all its children: those of window w start at 2 w. Outside the
/// box of `equations` and `field` from `low` to `high`, all are 0.
struct ListQuantities {
  FloatsIn equations, field;
  Int3 low, high;
  Int3 first;  ///< The node of those that the list starts with.
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const {
    const Int3 node = lesser(greater(first + at, low), high), apart = first + at - node;
    const auto one = float((apart.x | apart.y | apart.z) == 0);
    const NormalEquations own = NormalEquations::load(equations, node) * one;
    const Float3 shift = field.vector(node), pull = own.curvature * shift;
    out(at, Quantity::kOne) = one;
    NormalEquations{own.curvature, own.force + pull}.store(out.plane(Quantity::kCurvature), at);
    out.set_vector(at, pull, Quantity::kFieldForce);
    out.set_vector(at, shift * one, Quantity::kField);
  }
};

/// From ListQuantities to Moments, one quantity at a time, and one axis after the other.
struct GatherQuantities {
  FloatsIn list;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 at) const { run<1>(at); }

  /// Neighbours share their columns.
  template <int Lanes>
  VM_INLINE void run(Int3 at) const {
    const int quantity = take_channel(at, out.size);
    // The sums times 1, y, z, yy, zz and yz.
    float columns[6][2 * Lanes + 2];
    VM_KEEP_LOOP
    for (int x = 0; x < 2 * Lanes + 2; ++x) {
      Float3 slices[4];
      VM_UNROLL
      for (int z = 0; z < 4; ++z)
        slices[z] = powers([&](int y) { return (&list(at * 2 + Int3{0, y, z}, quantity))[x]; });
      const Float3 plain = powers([&](int z) { return slices[z].x; }),
                   by_y = powers([&](int z) { return slices[z].y; });
      columns[0][x] = plain.x, columns[1][x] = by_y.x, columns[2][x] = plain.y;
      columns[3][x] = powers([&](int z) { return slices[z].z; }).x, columns[4][x] = plain.z, columns[5][x] = by_y.y;
    }
    const auto store = [&](bool is_weight) {
      VM_INDEPENDENT_ITERATIONS
      VM_KEEP_LOOP for (int lane = 0; lane < Lanes; ++lane) {
        const auto along_x = [&](int sum) { return powers([&](int x) { return columns[sum][2 * lane + x]; }); };
        const Float3 plain = along_x(0), y = along_x(1), z = along_x(2);
        Moments{plain.x, {plain.y, y.x, z.x}, {{plain.z, along_x(3).x, along_x(4).x}, {along_x(5).x, z.y, y.y}}}.store(
            out, at + Int3{lane, 0, 0}, quantity, is_weight);
      }
    };
    Quantity::is_weight(quantity) ? store(true) : store(false);
  }

  /// The weighted sums of four children along an axis times 1, their places, and the squares of those.
  template <class Child>
  VM_INLINE static Float3 powers(const Child& child) {
    const float a = child(0), b = child(1), c = child(2), d = child(3);
    const float outer = (a + d) * 0.25F, inner = (b + c) * 0.75F;
    return {outer + inner, ((d - a) + (c - b)) * (0.25F * 0.75F), outer * squared(0.75F) + inner * squared(0.25F)};
  }
};

struct GatherMoments {
  FloatsIn children;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const int quantity = take_channel(at, out.size);
    Quantity::is_weight(quantity) ? gather(at, quantity, true) : gather(at, quantity, false);
  }
  VM_INLINE void gather(Int3 at, int quantity, bool is_weight) const {
    Moments sums;
    for_children(at, children.size, [&](Int3 child, Float3 place, float weight) {
      sums.add(Moments::load(children, child, quantity, is_weight), place, weight);
    });
    sums.store(out, at, quantity, is_weight);
  }
};

/// A fit that is weighted by the images' texture turns the field's curvature into an error that differs from window to
/// window. This takes that out of the forces, in place, by how it differs from an even fit of the field as it is. A
/// difference above `most` comes from a jump, and stays.
struct EvenOut {
  float most;
  FloatsOut moments;

  VM_INLINE void operator()(Int3 at) const {
    const FloatsIn sums{moments.data, moments.size};
    const Moments window = Moments::load(sums, at, Quantity::kOne, true);
    if (window.plain == 0) return;
    const Float3 centre = window.first / window.plain,
                 variance = window.second.diagonal / window.plain - centre * centre;
    Float3 terms[4], changes[4];
    VM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Moments own = Moments::load(sums, at, Quantity::kField + axis, false);
      const float mean = own.plain / window.plain;
      const Float3 slopes = (own.first / window.plain - centre * mean) / greater(variance, Float3::all(1e-3F));
      terms[0][axis] = mean - dot(slopes, centre);
      terms[1][axis] = slopes.x, terms[2][axis] = slopes.y, terms[3][axis] = slopes.z;
    }
    VM_UNROLL
    for (int term = 0; term < 4; ++term)
      changes[term] =
          remaining_force(sums, at, {terms[0], {terms[1], terms[2], terms[3]}}, term, Quantity::kFieldForce);
    const float size =
        dot(changes[0], changes[0]) +
        (dot(changes[1], changes[1]) + dot(changes[2], changes[2]) + dot(changes[3], changes[3])) / kWindowVariance;
    const float allowed = squared(most * curvature_moment(sums, at, 0, 0).trace()),
                share = allowed / (allowed + size + 1e-12F);
    VM_UNROLL
    for (int term = 0; term < 4; ++term) {
      VM_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        moments(at, Quantity::channel(Quantity::kForce + axis) + term) -= squared(share) * changes[term][axis];
    }
  }
};

VM_STAGE(ListQuantities);
VM_STAGE(GatherQuantities);
VM_STAGE(GatherMoments);
VM_STAGE(EvenOut);

}  // namespace volmatch
