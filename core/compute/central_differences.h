// Twice an image's gradient, for stages.
#pragma once

#include "core/compute/view.h"

namespace volmatch {

template <class Voxel>
VM_INLINE Float3 central_differences(FloatsIn image, Voxel at) {
  const auto slope = [&](Int3 step) { return image.near(at, at + step) - image.near(at, at - step); };
  return {slope({1, 0, 0}), slope({0, 1, 0}), slope({0, 0, 1})};
}

}  // namespace volmatch
