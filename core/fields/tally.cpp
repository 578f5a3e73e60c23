#include "core/fields/tally.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>

namespace volmatch {

Tally tally_known(std::span<const double> values) {
  Tally known;
  for (const double value : values) {
    if (!std::isnan(value)) known.add(value);
  }
  return known;
}

double quantile(std::span<double> values, double share) {
  const double place = share * double(values.size() - 1);
  const auto below = values.begin() + std::ptrdiff_t(place);
  std::nth_element(values.begin(), below, values.end());
  const double above = below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return std::lerp(*below, above, place - std::floor(place));
}

std::vector<Tally> tally_rows(Int3 size, int tallies, const std::function<void(Int3, std::span<Tally>)>& visit) {
  using Rows = tbb::blocked_range<std::int64_t>;
  const auto visit_rows = [&](const Rows& rows, std::vector<Tally> sums) {
    for (std::int64_t row = rows.begin(); row < rows.end(); ++row) visit(voxel_at(row * size.x, size), sums);
    return sums;
  };
  const auto join = [](std::vector<Tally> sums, const std::vector<Tally>& others) {
    for (std::size_t index = 0; index < sums.size(); ++index) sums[index].add(others[index]);
    return sums;
  };
  // Each part has tallies of its own, and many of those need many voxels to pay.
  const int grain = greater(32, 16 * tallies / size.x);
  return tbb::parallel_deterministic_reduce(Rows(0, count(size) / size.x, grain), std::vector<Tally>(tallies),
                                            visit_rows, join);
}

}  // namespace volmatch
