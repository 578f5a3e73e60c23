// A sample that is strongly compressed or stretched as a whole looks so different that blocks match only once that
// strain is taken out.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

bool is_large_strain(const Mat3<double>& linear, const Tuning& tuning);

/// An affine map with a large strain, if one explains the images nearly as well as `matched` does. Otherwise an affine
/// start misleads where organs slide. `start` has the turn that the sample is expected to have.
std::optional<Affine> large_even_strain(const ImagePair& pair, const Deformation& matched, const Affine& start);

}  // namespace volmatch
