// What the images say about each node's next update: descriptors and local correlation, linearised.
#pragma once

#include "core/registration/refine/local_statistics.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// The tiles for `linearise`. The halo also covers one smoothing of its result.
constexpr PassShape kLinearisingShape{16, 8, 56, 1};

/// On a tile's nodes.
struct Linearisation {
  Floats equations;
  Floats moments;  ///< For the LocalStatistics of a small window.
};

IntensityModel intensity_model(const ImagePair& pair, int level);
/// For the LocalStatistics of each cell of 2×2×2 voxels.
Floats cell_moments(const Floats& fixed, const Floats& warped);

/// For those of each node, over windows of about ten and thirty voxels.
struct WindowMoments {
  Floats local, wide;

  /// Unlike contrasts have no use for the wide ones, and get the local ones twice.
  WindowMoments(const Floats& fixed, const Floats& warped, float likeness);
};

/// `likeness` is that of the contrasts, from 0 to 1.
Linearisation linearise(const ImagePair& pair, PairTile& tile, float likeness = 0);

}  // namespace volmatch
