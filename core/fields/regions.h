// A label map of any voxel type, with its labels numbered.
#pragma once

#include <vector>

#include "core/volume.h"

namespace volmatch {

constexpr std::size_t kMostLabels = 32768;

/// This type holds every 64-bit integer.
using Label = long double;

inline bool is_label(Label value) { return std::isfinite(value) && value == std::floor(value); }

struct Regions {
  /// uint16: 0 where the map is 0 or missing, and otherwise 1 + the label's place in `labels`.
  Volume numbers;
  /// In rising order.
  std::vector<Label> labels;
};

/// A mask that has fractions, or more than kMostLabels values, is one region with the label 1.
Regions number_regions(const Volume& map);

}  // namespace volmatch
