#include "core/fields/invert.h"

#include <atomic>

#include "core/fields/field_map.h"

namespace volmatch {

Inverse invert(const Volume& field, const Grid& grid) {
  const FieldMap map(field);
  Volume inverse = Volume::field(grid);
  std::atomic<std::int64_t> unsolved = 0;
  const std::vector<Tally> residual = tally_rows(grid.size, 1, [&](Int3 at, std::span<Tally> tallies) {
    const Double3 rough_step = map.rough_inverse().linear * grid.physical_from_index.linear.x;
    Double3 guess = map.rough_inverse()(grid.physical_from_index(at.as<double>()));
    for (; at.x < grid.size.x; ++at.x) {
      const Double3 target = grid.physical_from_index(at.as<double>());
      const FieldMap::Source source = map.source_of(target, guess);
      inverse.as<Float3>()[offset_of(at, grid.size)] =
          (field.grid.physical_from_index(source.index) - target).as<float>();
      guess = source.index + rough_step;
      if (!is_inside(source.index, field.grid.size)) continue;
      tallies[0].add(source.residual);
      if (!source.found) ++unsolved;
    }
  });
  return {std::move(inverse), residual[0], unsolved};
}

}  // namespace volmatch
