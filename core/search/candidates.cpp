#include "core/search/candidates.h"

#include <algorithm>

namespace volmatch {

Candidates::Candidates(Int3 search) : by_rank(count(search)), ranks(count(search)) {
  const Int3 centre = search / 2;
  for (std::int64_t index = 0; index < count(search); ++index) by_rank[index] = voxel_at(index, search) - centre;
  std::stable_sort(by_rank.begin(), by_rank.end(), [](Int3 a, Int3 b) { return dot(a, a) < dot(b, b); });
  for (std::uint32_t rank = 0; rank < by_rank.size(); ++rank) ranks[offset_of(by_rank[rank] + centre, search)] = rank;
}

}  // namespace volmatch
