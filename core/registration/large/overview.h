// What the bricks of a large pair take over from its registration on a coarse level. It is all in host memory.
#pragma once

#include "core/registration/fit/fit.h"

namespace volmatch {

struct Overview {
  /// As it was carried out there, but for the volumes as the user gave them.
  Plan plan;
  bool is_precise;
  /// The fixed point x corresponds to linear(x + shift(x)).
  Affine linear;
  Volume shifts;
  /// A fixed point around which the volumes agree as well as they do in most of what matches.
  Double3 typical_place;
  /// Some scattered ones, around which they agree at least half as well.
  std::vector<Double3> matched_places;

  /// `pair` has the working images on which `fit` has found a field.
  static Overview of(const ImagePair& pair, const Fit& fit, const BrickSizes& sizes);
};

}  // namespace volmatch
