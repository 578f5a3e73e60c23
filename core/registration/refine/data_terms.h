// What the images say about each node's next update: descriptors and local correlation, linearised.
#pragma once

#include "core/registration/refine/local_statistics.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// The tiles for `linearise`. The halo also covers one smoothing of its result.
constexpr PassShape kLinearisingShape{16, 8, 56, 1};

/// For the LocalStatistics of each cell of 2×2×2 voxels.
Floats cell_moments(const Floats& fixed, const Floats& warped);

/// The FitGains of each cell, over windows of about ten and thirty voxels, from the halved `cell_moments`.
Floats fit_gains(const ImagePair& pair, int level, const Floats& windows, Int3 cells, const WideModel& wide);

Floats intensity_term(const Floats& fixed, const Floats& warped, const Floats& gains, float weight);
Floats add_descriptor_term(const Floats& equations, const Descriptors& fixed, const Descriptors& warped,
                           const Tuning& tuning);

struct Linearisation {
  Floats equations;  ///< On the tile's nodes.
  Floats windows;    ///< The halved `cell_moments`.
};

/// Both terms, for contrasts that may be unlike.
Linearisation linearise(const ImagePair& pair, PairTile& tile);

}  // namespace volmatch
