// The ring artefacts that both scans of a pair have at the same place.
#pragma once

#include "core/registration/prepare/pyramid.h"

namespace volmatch {

struct Rings {
  int level;  ///< Of the images that they were measured on, and apply to.
  Affine from_physical;
  Floats coefficients;  ///< Of the RingProfile, on the device.
  float first_radius;
  /// The image in whose values the profile is, and what takes it to the other's.
  const Pyramid* measured_in;
  float scale_in_other;

  /// A box of either image without them, on the device.
  Floats read_without(const Pyramid& image, const Box& box) const;
};

}  // namespace volmatch
