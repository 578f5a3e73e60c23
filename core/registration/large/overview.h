// What the bricks of a large pair take over from its registration on a coarse level. It is all in host memory.
#pragma once

#include "core/registration/models.h"

namespace volmatch {

struct Overview {
  int level;
  /// The fixed point x corresponds to linear(x + shift(x)).
  Affine linear;
  Volume shifts;
  Rests rests;
  /// A fixed point around which the volumes agree as well as they do in most of what matches.
  Double3 typical_place;
  /// Some scattered ones, around which they agree at least half as well.
  std::vector<Double3> matched_places;

  /// `pair` has the working images of `level`, and `deformation` a field in their fixed frame.
  static Overview of(const ImagePair& pair, int level, const Deformation& deformation, const Rests& rests,
                     const BrickSizes& sizes);
};

}  // namespace volmatch
