// What both scans show at the same place of the scanner, however the sample moves.
#pragma once

#include "core/registration/prepare/pyramid.h"

namespace volmatch {

class StaticPattern {
 public:
  virtual ~StaticPattern() = default;

  /// The level of the images that it was measured on, and applies to.
  virtual int level() const = 0;
  /// A box of either image without the pattern, on the device.
  virtual Floats read_without(const Pyramid& image, const Box& box) const = 0;
};

}  // namespace volmatch
