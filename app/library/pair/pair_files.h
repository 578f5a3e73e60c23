// The files of one registration.
#pragma once

#include <array>
#include <vector>

#include "app/library/jobs/job_options.h"

namespace volmatch {

struct PairFiles {
  Path fixed, moving, fixed_mask, moving_mask, initial;
  Path fixed_points, moving_points, fixed_labels, moving_labels, bodies;
  /// The fixed and the moving volume of each further pair, in turn.
  std::vector<Path> also;
  Path field, warped, inverse, confidence, transform, report, uncertainty, uncertainty_axes, body_table;

  /// What is read of the moving volume, where that differs from the fixed one.
  std::optional<int> moving_frame, moving_channel;
  bool all_channels = false;

  /// A batch's checksums follow this order, and its increments take the first for the field.
  static constexpr std::array kOutputs{&PairFiles::field,       &PairFiles::warped,           &PairFiles::inverse,
                                       &PairFiles::confidence,  &PairFiles::transform,        &PairFiles::report,
                                       &PairFiles::uncertainty, &PairFiles::uncertainty_axes, &PairFiles::body_table};

  /// Those that are not given are empty.
  std::vector<Path> volumes() const {
    std::vector<Path> files{fixed, moving, fixed_mask, moving_mask, fixed_labels, moving_labels, bodies};
    files.insert(files.end(), also.begin(), also.end());
    return files;
  }
  std::vector<Path> inputs() const {
    std::vector<Path> files = volumes();
    files.insert(files.end(), {initial, fixed_points, moving_points});
    return files;
  }
  std::vector<Path> outputs() const {
    std::vector<Path> files;
    files.reserve(kOutputs.size());
    for (const auto output : kOutputs) files.push_back(this->*output);
    return files;
  }
};

}  // namespace volmatch
