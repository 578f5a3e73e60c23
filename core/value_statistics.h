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

/// Roberts' additive sequence: it spreads any number of points evenly, and beats with no pattern in the volume.
Int3 scattered_voxel(std::int64_t index, Int3 size);

/// The values of some thousands of scattered voxels, in rising order. Any thread may call `value_at`.
std::vector<double> sorted_sample(Int3 size, const std::function<double(Int3)>& value_at);
std::vector<double> sorted_sample(const Volume& volume);

/// The range of a sorted sample without its outer 2% on each side. A flat background counts as one voxel.
ValueRange usual_range(std::vector<double> sample);
inline ValueRange usual_range(const Volume& volume) { return usual_range(sorted_sample(volume)); }

}  // namespace volmatch
