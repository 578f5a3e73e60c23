#include "core/search/levels.h"

#include <algorithm>

#include "core/geometry/interpolate.h"
#include "core/geometry/tiling.h"
#include "core/value_statistics.h"

namespace volmatch {

LevelMap LevelMap::choose(const Volume& fixed, const Volume& moving) {
  const ValueRange range = value_range(fixed).joined(value_range(moving));
  if (!(range.low < range.high)) return {range.low <= range.high ? range.low : 0, 1, 0};
  if (is_integer(fixed.type) && is_integer(moving.type) && range.high - range.low <= 65535) {
    return {range.low, 1, std::uint32_t(range.high - range.low)};
  }
  const ValueRange usual = usual_range(fixed).joined(usual_range(moving));
  // Eight times the usual range on each side still leaves it 12 bits.
  const double margin = usual.low < usual.high ? 8 * (usual.high - usual.low) : range.high - range.low;
  const double low = std::max(range.low, usual.low - margin);
  const double high = std::min(range.high, usual.high + margin);
  // A power of two keeps whole numbers exact, so a float copy of an integer volume gives the same field.
  return {low, std::exp2(std::floor(std::log2(65535 / (high - low))))};
}

void LevelMap::apply(const Volume& volume, const Grid& grid, const Box& box, std::uint16_t* levels) const {
  const bool same_grid = volume.grid.coincides_with(grid);
  const Affine source_from_target = grid.index_in(volume.grid);
  const auto level = [map = *this](double value) {
    return std::uint16_t(lesser(greater(0.0, (value - map.low) * map.scale + 0.5), double(map.highest_level)));
  };
  volume.visit([&](auto values) {
    const auto value_at = [&](Int3 at) { return double(values[offset_of(at, volume.grid.size)]); };
    for_each_row(box.size, [&](Int3 row) {
      std::uint16_t* out = levels + offset_of(row, box.size);
      const Int3 first = box.first + row;
      if (same_grid) {
        const auto* in = &values[offset_of(first, grid.size)];
        std::transform(in, in + box.size.x, out, level);
        return;
      }
      for (int x = 0; x < box.size.x; ++x) {
        const Double3 position = source_from_target((first + Int3{x, 0, 0}).as<double>());
        out[x] = level(interpolate_linear(position, volume.grid.size, value_at));
      }
    });
  });
}

}  // namespace volmatch
