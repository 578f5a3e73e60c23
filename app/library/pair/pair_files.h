// The files of one registration.
#pragma once

#include <array>
#include <vector>

#include "app/library/jobs/job_options.h"

namespace volmatch {

struct PairFiles {
  Path fixed, moving, fixed_mask, moving_mask, initial;
  Path field, warped, inverse, confidence, transform, report, uncertainty, uncertainty_axes;

  /// A batch's checksums follow this order, and its increments take the first for the field.
  static constexpr std::array kOutputs{&PairFiles::field,       &PairFiles::warped,          &PairFiles::inverse,
                                       &PairFiles::confidence,  &PairFiles::transform,       &PairFiles::report,
                                       &PairFiles::uncertainty, &PairFiles::uncertainty_axes};

  std::vector<Path> inputs() const { return {fixed, moving, fixed_mask, moving_mask, initial}; }
  std::vector<Path> outputs() const {
    std::vector<Path> files;
    files.reserve(kOutputs.size());
    for (const auto output : kOutputs) files.push_back(this->*output);
    return files;
  }
};

}  // namespace volmatch
