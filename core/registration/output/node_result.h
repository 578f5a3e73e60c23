// A registration's result before it is spread over the fixed volume's voxels.
#pragma once

#include "core/registration/prepare/image_pair.h"

namespace volmatch {

struct NodeResult {
  Grid grid;  ///< Of the nodes.
  Affine linear;
  Floats field;
  Floats confidence;  ///< Empty unless it was asked for.
  float stiffness = 1;
};

}  // namespace volmatch
