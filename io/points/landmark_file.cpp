#include "io/points/landmark_file.h"

#include <fmt/format.h>

#include "core/errors.h"
#include "io/file_names.h"
#include "io/table/numbers.h"
#include "io/table/text_file.h"

namespace volmatch::io {
namespace {

/// A name, whether the pair is active, the moving point and the fixed one.
bool is_bigwarp_row(const Row& row) {
  const std::string active = lower_case(std::string(row[1]));
  return row.cells.size() == 8 && (active == "true" || active == "false");
}

std::optional<PointFile> read_bigwarp(const std::filesystem::path& path, const MarkedVolume& volume) {
  if (has_extension(path, {".json"})) return {};
  const std::optional<Table> table = parse_table(read_text(path), path, is_bigwarp_row);
  // Any other table has headings above its rows.
  if (!table || (!table->titles.empty() && table->titles.back().cells.size() >= 8)) return {};
  NumberStyle style(table->separator);
  for (const Row& row : table->rows) {
    for (std::size_t column = 2; column < row.cells.size(); ++column) style.observe(row[column]);
  }
  const double scale = Grid{{}, {}, volume.stored_unit}.in_unit(volume.grid.unit).spacing().x;
  PointFile file;
  file.space = PointSpace::kAlongAxes;
  for (const Row& row : table->rows) {
    if (!is_bigwarp_row(row))
      refuse_line(path, row.line, "this is no pair of points in 3D, as BigWarp's rows above it are.");
    // BigWarp puts a point that has no partner yet at infinity.
    if (lower_case(std::string(row[1])) == "false" || row[2] == "Infinity" || row[5] == "Infinity") {
      ++file.unplaced;
      continue;
    }
    Double3& point = file.points.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const std::string_view cell = row[(volume.is_fixed ? 5 : 2) + axis];
      const std::optional<double> value = style.read(cell);
      if (!value) refuse_line(path, row.line, fmt::format("'{:.40}' is not a coordinate.", cell));
      point[axis] = *value * scale;
    }
  }
  if (file.points.empty()) throw InputError(path.string() + ": it holds no active pair of points.");
  return file;
}

}  // namespace

PointFile read_landmarks(const std::filesystem::path& path, const MarkedVolume& volume) {
  const Grid& grid = volume.grid;
  std::optional<PointFile> bigwarp = read_bigwarp(path, volume);
  PointFile file = bigwarp ? std::move(*bigwarp) : read_points(path, grid.unit, /*has_grid=*/true);
  // Viewers differ on whether they follow a file's origin and directions, so lengths are clear only without those.
  const bool has_plain_axes = grid.coincides_with({grid.size, {Mat3<double>::diagonal(grid.spacing())}, grid.unit});
  const bool has_unit_voxels = grid.in_unit(volume.stored_unit).coincides_with({grid.size, {}, volume.stored_unit});
  if (file.space == PointSpace::kVoxelsOrAlongAxes && !has_unit_voxels) {
    throw InputError(
        fmt::format("{}: napari does not save whether its points count voxels or {}. Say which in the "
                    "headings, as in 'axis-0 (voxel)' or 'axis-0 ({})'.",
                    path.string(), volume.stored_unit.name(), volume.stored_unit.name()));
  }
  if (file.space == PointSpace::kAlongAxes && !has_plain_axes) {
    throw InputError(
        path.string(),
        ": its volume has an origin or turned axes, and it is not clear whether the viewer followed those. "
        "Give the points in LPS, or under the headings 'x (voxel)', 'y (voxel)' and 'z (voxel)'.");
  }
  if (file.space == PointSpace::kVoxels || file.space == PointSpace::kVoxelsOrAlongAxes) {
    for (Double3& point : file.points) point = grid.physical_from_index(point);
  }
  file.space = PointSpace::kLps;
  return file;
}

}  // namespace volmatch::io
