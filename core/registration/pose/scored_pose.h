// A candidate for the pose, on either processor.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

struct ScoredPose {
  Affine map;  ///< From the part to the whole. It may scale or mirror.
  /// The correlation of the features times the root of the part's share that overlaps, which chance is as likely to
  /// reach at any overlap.
  double score = 0;

  VM_INLINE bool mirrors() const { return map.linear.determinant() < 0; }
  VM_INLINE bool scales() const { return std::abs(std::abs(map.linear.determinant()) - 1) > 3e-4; }
};

/// The mean squared length of the columns.
VM_INLINE double squared_scale(const Mat3<double>& linear) {
  return (dot(linear.x, linear.x) + dot(linear.y, linear.y) + dot(linear.z, linear.z)) / 3;
}

}  // namespace volmatch
