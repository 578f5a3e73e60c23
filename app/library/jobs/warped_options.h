// How a moving image is resampled.
#pragma once

#include "core/fields/warp.h"

namespace volmatch {

struct WarpedOptions {
  std::optional<double> background{};
  Interpolation interpolation = Interpolation::kLinear;

  /// Throws UsageError if such voxels cannot hold the background.
  void check(PixelType type) const;
  /// With no background given, it is air for a CT. An image on the device needs the executor that holds it.
  WarpOptions for_image(const Volume& image, Executor* holder = nullptr) const;
  /// For a frame whose motion is undone. Unless a background is given, the outermost voxels repeat: a frame that has
  /// moved by half a slice would otherwise put the background into the time course of a whole slice.
  WarpOptions for_frames() const { return {interpolation, background.value_or(0), !background}; }
};

}  // namespace volmatch
