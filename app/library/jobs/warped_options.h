// How a moving image is resampled.
#pragma once

#include "core/fields/warp.h"

namespace volmatch {

struct WarpedOptions {
  std::optional<double> background{};
  Interpolation interpolation = Interpolation::kLinear;

  /// Throws UsageError if such voxels cannot hold the background.
  void check(PixelType type) const;
  /// With no background given, it is air for a CT.
  WarpOptions for_image(const Volume& image) const;
};

}  // namespace volmatch
