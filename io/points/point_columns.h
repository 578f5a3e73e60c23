// Which columns of a table hold a point's coordinates, by their headings.
#pragma once

#include <array>

#include "io/points/point_file.h"

namespace volmatch::io {

struct PointColumns {
  std::array<std::size_t, 3> index{};
  /// From the columns' axes and unit to LPS in the field's unit.
  Double3 scale = Double3::all(1);
  PointSpace space = PointSpace::kLps;
};

/// Whether a row has headings such as x, "Y (mm)" and pos_z, Slicer's l, p, s or r, a, s, or napari's axis-0 to axis-2.
bool is_point_header(const Row& row);

/// Throws InputError if several columns could be meant. Unless `has_grid` is set, it also throws if the points can be
/// placed only on a volume's grid.
PointColumns find_point_columns(const Row& header, const std::filesystem::path& path, LengthUnit unit, bool has_grid);

}  // namespace volmatch::io
