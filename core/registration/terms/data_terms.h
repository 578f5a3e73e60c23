// What the images say about each node's next update: descriptors and local correlation, linearised.
#pragma once

#include "core/registration/terms/local_statistics.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// The tiles for `linearise`. The halo also covers one smoothing of its result.
/// One image's descriptors may be kept whole. The slabs are the other's, and their distances.
constexpr PassShape kLinearisingShape{
    .halo = 16, .granule = 8, .bytes_per_voxel = 34, .slack = 1, .slabs = {.whole_bytes = 22, .wanted_bytes = 4}};

/// For the LocalStatistics of each cell of 2×2×2 voxels.
Floats cell_moments(const Floats& fixed, const Floats& warped);

/// For the local correlation of the images on `level`.
IntensityModel intensity_model(const ImagePair& pair, int level);

/// The FitGains of each cell, over windows of about ten and thirty voxels, from the halved `cell_moments`.
Floats fit_gains(const ImagePair& pair, int level, const Floats& windows, Int3 cells, const WideModel& wide);

Floats intensity_term(const Floats& fixed, const Floats& warped, const Floats& gains, float weight);

/// One image of a tile. Its descriptors are made by slabs, unless an earlier call has kept them.
struct TermImage {
  Floats values;
  std::vector<DescriptorSlab> descriptors{};
  bool keeps_descriptors = false;
};

/// The intensity term plus that of the descriptors.
Floats both_terms(const ImagePair& pair, int level, TermImage& fixed, TermImage& warped, const Floats& gains);

struct Linearisation {
  Floats equations;  ///< On the tile's nodes.
  Floats windows;    ///< The halved `cell_moments`.
};

/// Both terms, for contrasts that may be unlike, in the fixed frame.
Linearisation linearise(const ImagePair& pair, PairTile& tile, bool comes_again = false);

}  // namespace volmatch
