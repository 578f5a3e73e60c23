// What the images say about a node's next update δ: the cost δᵀ·curvature·δ/2 - force·δ, in nine channels.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

template <class T>
struct Symmetric {
  Vec3<T> diagonal;
  Vec3<T> mixed;  ///< yz, zx, xy

  VM_INLINE static Symmetric outer(Vec3<T> v) { return {v * v, {v.y * v.z, v.z * v.x, v.x * v.y}}; }
  /// The matrix that has these eigenvalues along the unit columns of `axes`.
  VM_INLINE static Symmetric along(const Mat3<T>& axes, Vec3<T> values) {
    return outer(axes.x) * values.x + outer(axes.y) * values.y + outer(axes.z) * values.z;
  }
  VM_INLINE friend Symmetric operator+(const Symmetric& a, const Symmetric& b) {
    return {a.diagonal + b.diagonal, a.mixed + b.mixed};
  }
  VM_INLINE friend Symmetric operator*(const Symmetric& a, T scale) { return {a.diagonal * scale, a.mixed * scale}; }
  VM_INLINE friend Vec3<T> operator*(const Symmetric& a, Vec3<T> v) {
    const auto [yz, zx, xy] = a.mixed;
    return a.diagonal * v + Vec3<T>{xy * v.y + zx * v.z, xy * v.x + yz * v.z, zx * v.x + yz * v.y};
  }
  VM_INLINE Mat3<T> full() const {
    return {{diagonal.x, mixed.z, mixed.y}, {mixed.z, diagonal.y, mixed.x}, {mixed.y, mixed.x, diagonal.z}};
  }
  VM_INLINE T trace() const { return diagonal.x + diagonal.y + diagonal.z; }

  /// The inverse after adding `ridge` to the diagonal, and a little more so that rounding cannot make it indefinite.
  VM_INLINE Symmetric inverse_with(T ridge) const {
    const T scale = 1 / (trace() + ridge);
    const auto [x, y, z] = (diagonal + ridge) * scale + T(1e-3);
    const auto [yz, zx, xy] = mixed * scale;
    const Symmetric cofactors{{y * z - yz * yz, z * x - zx * zx, x * y - xy * xy},
                              {zx * xy - x * yz, xy * yz - y * zx, yz * zx - z * xy}};
    return cofactors * (scale / (x * cofactors.diagonal.x + xy * cofactors.mixed.z + zx * cofactors.mixed.y));
  }
};

struct NormalEquations {
  static constexpr int kMixed = 3, kForce = 6, kChannels = 9;
  Symmetric<float> curvature;
  Float3 force;

  VM_INLINE static NormalEquations load(FloatsIn view, Int3 at) {
    return {{view.vector(at, 0), view.vector(at, kMixed)}, view.vector(at, kForce)};
  }
  VM_INLINE void store(FloatsOut view, Int3 at) const {
    view.set_vector(at, curvature.diagonal, 0);
    view.set_vector(at, curvature.mixed, kMixed);
    view.set_vector(at, force, kForce);
  }
  /// The force that is left once the node has moved by `move`.
  VM_INLINE Float3 force_after(Float3 move) const { return force - curvature * move; }
  VM_INLINE friend NormalEquations operator+(const NormalEquations& a, const NormalEquations& b) {
    return {a.curvature + b.curvature, a.force + b.force};
  }
  VM_INLINE friend NormalEquations operator*(const NormalEquations& a, float scale) {
    return {a.curvature * scale, a.force * scale};
  }
};

}  // namespace volmatch
