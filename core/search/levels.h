// Brings both volumes of an exhaustive search to 16 bits by one linear map.
#pragma once

#include "core/volume.h"

namespace volmatch {

/// level = (value - low) · scale, rounded and clamped. Missing voxels get level 0.
struct LevelMap {
  double low = 0;
  double scale = 1;
  std::uint32_t highest_level = 65535;

  /// Exact for whole numbers that span at most 65535. Otherwise a few extreme voxels are clamped, so that the
  /// rest keep their resolution.
  static LevelMap choose(const Volume& fixed, const Volume& moving);

  /// Writes the levels of `volume` at the voxels of `box` of `grid`, interpolating linearly if that is another grid.
  void apply(const Volume& volume, const Grid& grid, const Box& box, std::uint16_t* levels) const;
};

}  // namespace volmatch
