// What values a volume holds. NaN and Inf are left out.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "core/volume.h"

namespace volmatch {

/// Empty if low > high.
struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  ValueRange joined(const ValueRange& other) const { return {lesser(low, other.low), greater(high, other.high)}; }
};

/// The least and the greatest value.
ValueRange value_range(const Volume& volume);

/// The values of some thousands of scattered voxels, in rising order. `values_of(first, places)` gives those at so many
/// places of a sequence, over a volume of so many `voxels`.
std::vector<double> sorted_sample(std::int64_t voxels, const std::function<std::vector<double>(int, int)>& values_of);
std::vector<double> sorted_sample(const Volume& volume);

/// The range of a sorted sample without its outer 2% on each side. A flat background counts as one voxel.
ValueRange usual_range(std::vector<double> sample);
inline ValueRange usual_range(const Volume& volume) { return usual_range(sorted_sample(volume)); }

}  // namespace volmatch
