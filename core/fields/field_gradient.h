// The gradient of a field. No difference reaches from one region into another.
#pragma once

#include "core/compute/view.h"
#include "core/fields/gradient.h"
#include "core/fields/window.h"

namespace volmatch {

/// Without data, all is one region.
struct RegionVoxels {
  Window<const std::uint16_t> numbers;

  VM_INLINE int operator()(Int3 at) const { return numbers.data == nullptr ? 1 : numbers(at); }
};

struct FieldGradient {
  Window<const Float3> field;
  RegionVoxels region_at;
  Mat3<float> index_from_physical;

  VM_INLINE Mat3<float> operator()(Int3 at) const { return by_index(at) * index_from_physical; }
  VM_INLINE Mat3<float> by_index(Int3 at) const {
    const auto belongs = [&](Int3 other) { return region_at(other) == region_at(at); };
    bool is_inner = field.holds(at - 1, at + 1);
    if (region_at.numbers.data != nullptr) {
      VM_UNROLL
      for (int face = 0; face < 6; ++face) is_inner = is_inner && belongs(at + face_step(face));
    }
    return is_inner ? differences(at, 1) * 0.5F : displacement_gradient(field, at, field.size, {}, belongs);
  }
  /// Between the nodes that lie `reach` to each side, along each axis. The window must hold them.
  VM_INLINE Mat3<float> differences(Int3 at, int reach) const {
    const Float3* centre = &field(at);
    const auto along = [&](int axis) {
      const std::int64_t step = offset_of(Int3::unit(axis) * reach, field.box.size);
      return centre[step] - centre[-step];
    };
    return {along(0), along(1), along(2)};
  }
};

}  // namespace volmatch
