// What a stage sees of a volume that may be too large for its processor.
#pragma once

#include "core/geometry/grid.h"

namespace volmatch {

/// A box of a volume's voxels, under their indices in the whole volume. So no result depends on the box.
template <class T>
struct Window {
  T* data = nullptr;
  Box box;
  /// Of the whole volume.
  Int3 size;

  VM_INLINE T& operator()(Int3 at) const { return data[offset_of(at - box.first, box.size)]; }
  VM_INLINE bool holds(Int3 low, Int3 high) const {
    return least(low - box.first) >= 0 && least(box.first + box.size - high) > 0;
  }
  template <class U>
  VM_INLINE Window<U> as() const {
    return {reinterpret_cast<U*>(data), box, size};
  }
};

}  // namespace volmatch
