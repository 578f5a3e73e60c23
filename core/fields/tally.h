// Statistics of many numbers, which come out the same with any number of threads.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/geometry/vector.h"

namespace volmatch {

struct Tally {
  std::int64_t count = 0;
  double sum = 0, sum_of_squares = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  VM_INLINE void add(double value) { add({1, value, value * value, value, value}); }
  VM_INLINE void add(const Tally& other) {
    *this = {count + other.count, sum + other.sum, sum_of_squares + other.sum_of_squares, lesser(min, other.min),
             greater(max, other.max)};
  }
  double mean() const { return sum / double(count); }
  double rms() const { return std::sqrt(sum_of_squares / double(count)); }
  double deviation() const { return std::sqrt(greater(0.0, sum_of_squares / double(count) - squared(mean()))); }
};

/// Of those that are not NaN.
Tally tally_known(std::span<const double> values);

/// Interpolates between the two values nearest to that share of the way up. Reorders them. There is at least one.
double quantile(std::span<double> values, double share);

/// Calls `visit(first voxel of the row, tallies)` for each row of a volume, on all threads, and joins the tallies.
std::vector<Tally> tally_rows(Int3 size, int tallies, const std::function<void(Int3, std::span<Tally>)>& visit);

}  // namespace volmatch
