// The ring artefacts that both scans of a pair have at the same place.
#pragma once

#include "core/registration/warp/static_pattern.h"

namespace volmatch {

struct Rings final : StaticPattern {
  int image_level = 0;
  Affine from_physical;
  Floats coefficients;  ///< Of the RingProfile, on the device.
  float first_radius = 0;
  /// The image in whose values the profile is.
  const Pyramid* measured_in = nullptr;
  /// What takes those values to the other image's.
  float scale_in_other = 1;

  int level() const override { return image_level; }
  Floats read_without(const Pyramid& image, const Box& box) const override;
};

}  // namespace volmatch
