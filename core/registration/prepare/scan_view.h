// What a stage sees of a box of an input volume. Voxels count from the volume's first.
#pragma once

#include "core/array_ref.h"
#include "core/compute/view.h"

namespace volmatch {

/// A box of a mask, which may lie on any grid.
struct MaskView {
  ArrayRef values{};  ///< With none, all voxels are in the mask.
  Int3 first{}, whole_size{};
  Affine mask_from_voxel{};

  VM_INLINE bool contains(Int3 voxel) const {
    if (values.data == nullptr) return true;
    const Double3 position = mask_from_voxel(voxel.as<double>()) + 0.5;
    if (least(position) < 0 || least(whole_size.as<double>() - position) <= 0) return false;
    return std::abs(values(position.as<int>() - first)) > 0;
  }
};

struct ScanView {
  ArrayRef values;
  Int3 first;
  MaskView mask;

  VM_INLINE double unmasked(Int3 voxel) const { return values(voxel - first); }
  /// As the source has it, or NaN outside the mask.
  VM_INLINE double operator()(Int3 voxel) const { return mask.contains(voxel) ? unmasked(voxel) : kMissing; }
};

}  // namespace volmatch
