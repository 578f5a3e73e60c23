#include "app/cli/tools/inverse_message.h"

#include <fmt/format.h>

#include "app/cli/console.h"

namespace volmatch::app {

void print_inverse_quality(const Inverse& inverse) {
  const Tally& residual = inverse.residual;
  if (residual.count == 0)
    return console::warn("the field leads nowhere in the inverse's grid, so all of it is extrapolated");
  console::note(fmt::format("Inverse       residual {:.2g} {} on average, {:.2g} at most, in the {:.0f}% that overlaps",
                            residual.mean(), inverse.field.grid.unit.name(), residual.max, 100 * inverse.overlap()));
  if (inverse.unsolved > 0) {
    console::warn(fmt::format("{} voxels have no exact inverse; the field probably folds there", inverse.unsolved));
  }
}

}  // namespace volmatch::app
