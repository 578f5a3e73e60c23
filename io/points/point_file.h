// Lists of points: CSV, and 3D Slicer's markups.
#pragma once

#include <array>

#include "core/geometry/grid.h"
#include "io/table/table.h"

namespace volmatch::io {

/// What a file's coordinates count.
enum class PointSpace {
  kLps,
  kVoxels,
  kAlongAxes,          ///< Lengths along the volume's own axes, as viewers for microscopy have them.
  kVoxelsOrAlongAxes,  ///< Either, since the file does not say.
};

/// The points, and all that the file said beside them.
struct PointFile {
  /// In the unit that was asked for, unless they count voxels.
  std::vector<Double3> points;
  PointSpace space = PointSpace::kLps;

  /// A row for each point, as long as the header.
  Cells header;
  std::vector<Cells> rows;
  std::array<std::size_t, 3> coordinate_columns{};
  /// What those columns are multiplied by to give `points`.
  Double3 column_scale = Double3::all(1);
  bool has_byte_order_mark = false;
  /// How many rows of a table were left out, since Slicer marks them as not placed.
  std::size_t unplaced = 0;
  /// For the user, about rows that may be no points.
  std::vector<std::string> warnings;
  /// The whole document, if it was markups.
  std::string markups;

  /// Adds a column, or replaces the one of that name.
  void set_column(const std::string& name, const Cells& values);
};

/// The column that is 1 for a point that the field does not hold. Markups say so in the point's description.
inline const std::string kOutsideColumn = "outside_field";

/// Markups if the name ends in .json. The points are in LPS, unless the caller `has_grid` to place others on. Throws
/// InputError.
PointFile read_points(const std::filesystem::path& path, LengthUnit unit, bool has_grid = false);

/// Throws what `write_points` would for this name and place.
void check_points_output(const std::filesystem::path& path);

/// Markups if the name ends in .json, and otherwise CSV with commas and decimal points. Throws OutputError.
void write_points(const std::filesystem::path& path, const PointFile& file, LengthUnit unit);

}  // namespace volmatch::io
