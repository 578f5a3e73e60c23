// --background, which `warp` and --warped share.
#pragma once

#include "app/cli/command.h"
#include "core/pixel_type.h"

namespace volmatch::app {

class BackgroundOption {
 public:
  void declare(Arguments& arguments, const std::string& help);
  /// Throws UsageError if such voxels cannot hold it.
  void check(PixelType type) const;
  std::optional<double> value() const { return std::isnan(value_) ? std::nullopt : std::optional(value_); }

 private:
  double value_ = NAN;
};

}  // namespace volmatch::app
