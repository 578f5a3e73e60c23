#include "io/read/stored_volume.h"

#include <algorithm>
#include <optional>

#include "io/file_names.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

constexpr int kMaxComponents = 4096;

}  // namespace

void StoredVolume::set_size(const std::array<std::int64_t, 3>& size, std::int64_t components) {
  if (std::ranges::min(size) < 1 || components < 1) refuse_damaged("the header gives a size of zero or less");
  if (std::ranges::max(size) > kMaxAxisVoxels) {
    refuse("its size is {} x {} x {}, and the limit is {} voxels an axis. Crop or shrink it.", size[0], size[1],
           size[2], kMaxAxisVoxels);
  }
  if (components > kMaxComponents) {
    refuse("it has {} values a voxel, and the limit is {}. Save one of them as a 3D volume.", components,
           kMaxComponents);
  }
  header.grid.size = {int(size[0]), int(size[1]), int(size[2])};
  header.components = int(components);
}

void StoredVolume::set_units(const std::array<std::string, 3>& names) {
  Grid& grid = header.grid;
  Double3 scale = Double3::all(1);
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_unstated = names[axis].empty() || names[axis] == "?" || lower_case(names[axis]) == "unknown";
    const std::optional<LengthUnit> unit = is_unstated ? LengthUnit{} : unit_named(names[axis]);
    if (!unit || (axis > 0 && unit->is_physical() != grid.unit.is_physical())) {
      spacing_fault = fmt::format("its length unit \"{}\" is not understood", names[axis]);
      return;
    }
    if (axis == 0) grid.unit = *unit;
    if (unit->is_physical()) scale[axis] = unit->millimetres / grid.unit.millimetres;
  }
  if (scale == Double3::all(1)) return;
  grid.physical_from_index = Affine{Mat3<double>::diagonal(scale)} * grid.physical_from_index;
  header.notes.push_back(fmt::format("Its axes have different units; all were converted to {}.", grid.unit.name()));
}

void refuse_dimensions(int dimensions) {
  if (dimensions < 3) refuse("it is a {}D image, not a 3D volume. Give a stack, or a folder of slices.", dimensions);
  refuse("it is a {}D series, not one 3D volume. Save one time point or channel on its own.", dimensions);
}

}  // namespace volmatch::io
