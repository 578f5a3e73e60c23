#include "app/library/jobs/inverse_message.h"

#include <fmt/format.h>

namespace volmatch {

void tell_inverse_quality(const Inverse& inverse, const Client& client) {
  const Tally& residual = inverse.residual;
  if (residual.count == 0)
    return client.warn("the field leads nowhere in the inverse's grid, so all of it is extrapolated");
  client.note(fmt::format("Inverse       residual {:.2g} {} on average, {:.2g} at most, in the {:.0f}% that overlaps",
                          residual.mean(), inverse.field.grid.unit.name(), residual.max, 100 * inverse.overlap()));
  if (inverse.unsolved > 0) {
    client.warn(fmt::format("{} voxels have no exact inverse; the field probably folds there", inverse.unsolved));
  }
}

}  // namespace volmatch
