// What the summary says about a written field.
#pragma once

#include <limits>

#include "core/geometry/vector.h"

namespace volmatch {

struct FieldStatistics {
  float least_jacobian = std::numeric_limits<float>::max();
  float greatest_jacobian = std::numeric_limits<float>::lowest();
  float shortest = std::numeric_limits<float>::max();
  float longest = 0;
  double length_sum = 0;
  std::int64_t most_crushed = 0;  ///< The offset of the least determinant. It leaves no padding for a kernel to skip.

  VM_INLINE void add(const FieldStatistics& other) {
    if (other.least_jacobian < least_jacobian) most_crushed = other.most_crushed;
    least_jacobian = lesser(least_jacobian, other.least_jacobian);
    greatest_jacobian = greater(greatest_jacobian, other.greatest_jacobian);
    shortest = lesser(shortest, other.shortest);
    longest = greater(longest, other.longest);
    length_sum += other.length_sum;
  }
};

}  // namespace volmatch
