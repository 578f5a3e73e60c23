// A linear transform's rigid part, as six numbers.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

struct Pose {
  /// Turns about the fixed x, y and z axes, in that order, by the right-hand rule.
  Double3 rotation_degrees;
  /// Of the centre.
  Double3 translation;
};

/// The rotation is the one nearest to the map's matrix, which must not mirror.
Pose pose_of(const Affine& map, Double3 centre);

}  // namespace volmatch
