// The derivative of a displacement field by position.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

/// Central differences. They are one-sided at the faces, and toward the only neighbour that `belongs` with the voxel.
template <class Source, class Predicate>
VM_INLINE Mat3<float> displacement_gradient(const Source& value_at, Int3 at, Int3 size,
                                            const Mat3<float>& index_from_physical, const Predicate& belongs) {
  const auto along = [&](Int3 step) {
    Int3 before = greater(at - step, Int3{}), after = lesser(at + step, size - 1);
    const Int3 own_before = belongs(before) ? before : at, own_after = belongs(after) ? after : at;
    if (own_before != own_after) before = own_before, after = own_after;
    return (value_at(after) - value_at(before)) * (dot(after - before, step) == 2 ? 0.5F : 1.0F);
  };
  return Mat3<float>{along({1, 0, 0}), along({0, 1, 0}), along({0, 0, 1})} * index_from_physical;
}

template <class Source>
VM_INLINE Mat3<float> displacement_gradient(const Source& value_at, Int3 at, Int3 size,
                                            const Mat3<float>& index_from_physical) {
  return displacement_gradient(value_at, at, size, index_from_physical, [](Int3) { return true; });
}

}  // namespace volmatch
