// A LabelImage as a stage sees it, from the voxels of a working image.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

struct LabelView {
  View<const std::uint32_t> numbers;
  Int3 first;  ///< Of `numbers`, in the whole LabelImage.
  AffineMap<float> label_from_voxel;

  /// Beyond the LabelImage there is no label.
  VM_INLINE std::uint32_t operator()(Int3 at) const { return numbers.contains(at - first) ? numbers(at - first) : 0; }
  /// Rounds down for any place near enough to matter.
  VM_INLINE static Int3 below(Float3 place) { return (greater(Float3::all(-64), place) + 64.0F).as<int>() - 64; }
  VM_INLINE std::uint32_t nearest(Float3 place) const { return (*this)(below(place + 0.5F)); }
};

}  // namespace volmatch
