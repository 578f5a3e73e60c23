// Values between voxels. `value_at(Int3)` supplies the voxels; past the faces of the volume they repeat.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

template <class Value, class Real>
VM_INLINE Value mix(Value a, Value b, Real share_of_b) {
  return a + (b - a) * share_of_b;
}

template <class Real>
VM_INLINE Vec3<Real> nearest_inside(Vec3<Real> position, Int3 size) {
  // In this order NaN becomes zero.
  return lesser(greater(Vec3<Real>{}, position), (size - 1).as<Real>());
}

/// Clamps whole numbers, because compilers turn a clamp of reals before a load into branches.
template <class Real>
VM_INLINE Int3 voxel_below(Vec3<Real> position, Int3 size) {
  return lesser(greater(position.template as<int>(), Int3{}), size - 1);
}

/// How far a position lies past `cell`, which is the voxel below it.
template <class Real>
VM_INLINE Vec3<Real> shares_in_cell(Vec3<Real> position, Int3 cell, Int3 size) {
  return nearest_inside(position, size) - cell.as<Real>();
}

template <class Real, class Source>
VM_INLINE auto linear_in_cell(Int3 a, Vec3<Real> t, Int3 size, const Source& value_at) {
  const Int3 b = lesser(a + 1, size - 1);
  const auto row = [&](int y, int z) { return mix(value_at(Int3{a.x, y, z}), value_at(Int3{b.x, y, z}), t.x); };
  return mix(mix(row(a.y, a.z), row(b.y, a.z), t.y), mix(row(a.y, b.z), row(b.y, b.z), t.y), t.z);
}

template <class Real, class Source>
VM_INLINE auto interpolate_linear(Vec3<Real> position, Int3 size, const Source& value_at) {
  const Int3 cell = voxel_below(position, size);
  return linear_in_cell(cell, shares_in_cell(position, cell, size), size, value_at);
}

/// The four voxels and weights of a cubic B-spline along one axis, at `t` past `base`, mirrored at the faces.
template <class Real>
struct SplineTaps {
  int index[4];
  Real weight[4];

  VM_INLINE SplineTaps(Real t, int base, int size) {
    const Real s = 1 - t;
    const Real sixth = Real(1) / 6;
    weight[0] = s * s * s * sixth;
    weight[1] = (4 + t * t * (3 * t - 6)) * sixth;
    weight[2] = (4 + s * s * (3 * s - 6)) * sixth;
    weight[3] = t * t * t * sixth;
    VM_UNROLL
    for (int tap = 0; tap < 4; ++tap) index[tap] = mirrored(base - 1 + tap, size);
  }

  VM_INLINE static int mirrored(int at, int size) {
    return greater(lesser(std::abs(at), 2 * size - 2 - std::abs(at)), 0);
  }
};

/// `coefficient_at` gives B-spline coefficients, not voxel values.
template <class Real, class Source>
VM_INLINE Real cubic_in_cell(Int3 cell, Vec3<Real> t, Int3 size, const Source& coefficient_at) {
  const SplineTaps<Real> x(t.x, cell.x, size.x), y(t.y, cell.y, size.y), z(t.z, cell.z, size.z);
  Real sum = 0;
  VM_UNROLL
  for (int k = 0; k < 4; ++k) {
    Real slice = 0;
    VM_UNROLL
    for (int j = 0; j < 4; ++j) {
      Real row = 0;
      VM_UNROLL
      for (int i = 0; i < 4; ++i) row += x.weight[i] * coefficient_at(Int3{x.index[i], y.index[j], z.index[k]});
      slice += y.weight[j] * row;
    }
    sum += z.weight[k] * slice;
  }
  return sum;
}

template <class Real, class Source>
VM_INLINE Real interpolate_cubic(Vec3<Real> position, Int3 size, const Source& coefficient_at) {
  const Int3 cell = voxel_below(position, size);
  return cubic_in_cell(cell, shares_in_cell(position, cell, size), size, coefficient_at);
}

}  // namespace volmatch
