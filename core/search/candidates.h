// The displacements of a search window, in the order that settles ties.
#pragma once

#include <vector>

#include "core/geometry/vector.h"

namespace volmatch {

struct Candidates {
  /// Shortest first, then by (dz, dy, dx).
  std::vector<Int3> by_rank;
  /// For each displacement, x running fastest, its place in `by_rank`.
  std::vector<std::uint32_t> ranks;

  explicit Candidates(Int3 search);
};

}  // namespace volmatch
