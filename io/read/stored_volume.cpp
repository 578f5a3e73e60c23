#include "io/read/stored_volume.h"

#include <algorithm>
#include <optional>

#include "io/file_names.h"
#include "io/unit_names.h"

namespace volmatch::io {
namespace {

constexpr int kMaxChannels = 4096;
/// Keeps every count of bytes far within 64 bits.
constexpr double kMaxValues = 0x1p56;

}  // namespace

void StoredVolume::set_size(const std::array<std::int64_t, 3>& size, std::int64_t channels, std::int64_t frames) {
  if (std::ranges::min(size) < 1 || channels < 1 || frames < 1) {
    refuse_damaged("the header gives a size of zero or less");
  }
  if (std::ranges::max(size) > kMaxAxisVoxels) {
    refuse("its size is {} x {} x {}, and the limit is {} voxels an axis. Crop or shrink it.", size[0], size[1],
           size[2], kMaxAxisVoxels);
  }
  if (channels > kMaxChannels || frames > kMaxAxisVoxels) {
    refuse("it has {} channels and {} frames, and the limits are {} and {}. Split it.", channels, frames, kMaxChannels,
           kMaxAxisVoxels);
  }
  header.grid.size = {int(size[0]), int(size[1]), int(size[2])};
  header.series.channels = int(channels);
  header.series.frames = int(frames);
  if (double(header.grid.voxels()) * header.series.volumes() > kMaxValues) {
    refuse_damaged("its header claims more voxels than any file holds");
  }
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
  lps_from_vector = Mat3<double>::diagonal(scale) * lps_from_vector;
  header.notes.emplace_back(fmt::format("Its axes have different units; all were converted to {}.", grid.unit.name()));
}

void StoredVolume::set_decoders(BoxDecoder decoder) {
  decode = std::bind_front(decoder, Box{{}, header.grid.size});
  decode_box = std::move(decoder);
}

bool StoredVolume::may_be_field() const {
  return header.series.frames == 1 && header.series.channels == 3 &&
         (meaning == Meaning::kUnstated || meaning == Meaning::kDisplacement);
}

void refuse_dimensions(int dimensions) {
  if (dimensions < 3) refuse("it is a {}D image, not a 3D volume. Give a stack, or a folder of slices.", dimensions);
  refuse("it has {} axes, and it is not clear which are space, frames and channels. Save one 3D volume on its own.",
         dimensions);
}

}  // namespace volmatch::io
