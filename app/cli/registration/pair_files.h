// The files of one registration.
#pragma once

#include <vector>

#include "app/cli/options.h"

namespace volmatch::app {

struct PairFiles {
  Path fixed, moving, fixed_mask, moving_mask, initial;
  Path field, warped, inverse, confidence, transform, report;

  std::vector<Path> inputs() const { return {fixed, moving, fixed_mask, moving_mask, initial}; }
  std::vector<Path> outputs() const { return {field, warped, inverse, confidence, transform, report}; }
};

}  // namespace volmatch::app
