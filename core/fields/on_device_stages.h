// Reduces a volume on a GPU to the little that the host needs to know of it.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/sampling.h"
#include "core/geometry/scatter.h"

namespace volmatch {

/// The values at the places of the scattered sequence, from its place `first` on.
struct PickScatteredVoxels {
  ImageVoxels image;
  int first;
  View<double> out;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 voxel = scattered_voxel(first + at.x, image.voxels.size);
    out(at) = visit_type(image.type, [&](auto zero) { return double(image.voxels.as<const decltype(zero)>()(voxel)); });
  }
};

/// 1 for each column along y that holds a vector that is NaN or infinite.
struct MarkNonFiniteColumns {
  Window<const Float3> field;
  View<std::uint8_t> out;

  VM_INLINE void operator()(Int3 column) const {
    Float3 zeros;
    for (Int3 at = column; at.y < field.size.y; ++at.y) zeros += field(at) * 0.0F;
    out(column) = zeros == Float3{} ? 0 : 1;
  }
};

VM_STAGE(PickScatteredVoxels);
VM_STAGE(MarkNonFiniteColumns);

}  // namespace volmatch
