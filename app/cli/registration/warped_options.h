// How --warped resamples.
#pragma once

#include "app/cli/tools/background.h"
#include "core/fields/warp.h"

namespace volmatch::app {

struct WarpedOptions {
  BackgroundOption background;
  Interpolation interpolation = Interpolation::kLinear;

  void declare(Arguments& arguments) {
    background.declare(arguments, "For --warped: the value outside the moving volume (air for a CT, else 0)");
    arguments.choice("--interpolation", interpolation, {"linear", "cubic"}, "For --warped");
  }
  WarpOptions for_image(const Volume& moving) const {
    return {interpolation, background.value() ? *background.value() : likely_background(moving)};
  }
};

}  // namespace volmatch::app
