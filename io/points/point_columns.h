// Which columns of a table hold a point's coordinates, by their headings.
#pragma once

#include <array>

#include "core/geometry/grid.h"
#include "io/table/table.h"

namespace volmatch::io {

struct PointColumns {
  std::array<std::size_t, 3> index{};
  /// From the columns' axes and unit to LPS in the field's unit.
  Double3 scale = Double3::all(1);
};

/// Whether a row has headings such as x, "Y (mm)" and pos_z, or Slicer's l, p, s or r, a, s.
bool is_point_header(const Row& row);

/// Throws InputError if several columns could be meant, or if they count voxels and the field does not.
PointColumns find_point_columns(const Row& header, const std::filesystem::path& path, LengthUnit unit);

}  // namespace volmatch::io
