#include "core/search/candidates.h"

#include <numeric>

namespace volmatch {

Candidates::Candidates(Int3 search) : by_rank(count(search)), ranks(count(search)) {
  const Int3 centre = search / 2;
  const auto for_each_shift = [&](const auto& visit) {
    for (Int3 at; at.z < search.z; ++at.z) {
      for (at.y = 0; at.y < search.y; ++at.y) {
        for (at.x = 0; at.x < search.x; ++at.x) visit(at - centre);
      }
    }
  };
  // A counting sort by squared length, since a GPU waits for it.
  std::vector<std::uint32_t> next_rank(dot(centre, centre) + 1);
  for_each_shift([&](Int3 shift) { ++next_rank[dot(shift, shift)]; });
  std::exclusive_scan(next_rank.begin(), next_rank.end(), next_rank.begin(), 0U);
  for_each_shift(
      [&](Int3 shift) { by_rank[ranks[offset_of(shift + centre, search)] = next_rank[dot(shift, shift)]++] = shift; });
}

}  // namespace volmatch
