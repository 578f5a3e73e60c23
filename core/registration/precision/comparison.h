// Compares the intensities of the fixed and the warped image, for the precision step.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// Two levels above the images, in the store.
struct Comparison {
  Floats moments, equations;
};

/// Puts a tile's part into `whole`.
void compare_tile(const ImagePair& pair, PairTile& tile, Floats warped, Comparison& whole);

/// Whether what a local gain and offset leave unexplained is noise: small beside the structure, and as large in quiet
/// places as at edges.
bool differ_by_noise_alone(const Comparison& comparison, const Tuning& tuning);

}  // namespace volmatch
