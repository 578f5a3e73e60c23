// Roberts' additive sequence: it spreads any number of points evenly, and beats with no pattern in a volume.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

/// In the unit cube.
VM_INLINE Double3 scattered_place(std::int64_t index) {
  const Double3 turns = Double3{0.8191725133961645, 0.6710436067037893, 0.5497004779019703} * double(index) + 0.5;
  return turns - turns.as<int>().as<double>();
}

VM_INLINE Int3 scattered_voxel(std::int64_t index, Int3 size) {
  return (scattered_place(index) * size.as<double>()).as<int>();
}

}  // namespace volmatch
