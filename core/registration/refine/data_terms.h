// What the images say about each node's next update: descriptors and local correlation, linearised.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// The tiles for `linearise`. The halo also covers one smoothing of its result.
constexpr PassShape kLinearisingShape{16, 8, 48, 1};

/// On a tile's nodes.
struct Linearisation {
  Floats equations;
  Floats moments;  ///< For the LocalStatistics of a small window.
};

Linearisation linearise(const ImagePair& pair, PairTile& tile);

}  // namespace volmatch
