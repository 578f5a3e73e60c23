// The points of one volume, from a list of points or from BigWarp's list of pairs.
#pragma once

#include "io/points/point_file.h"

namespace volmatch::io {

/// The volume that some points were placed on.
struct MarkedVolume {
  /// In the unit that the points are wanted in.
  Grid grid;
  /// That of its own file, which a viewer shows.
  LengthUnit stored_unit;
  bool is_fixed;
};

/// In LPS. Throws InputError, also if the file leaves open where on the volume its points lie.
PointFile read_landmarks(const std::filesystem::path& path, const MarkedVolume& volume);

}  // namespace volmatch::io
