// Finds the rigid pose from sparse block matches, trying many starts.
#pragma once

#include <optional>

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// With `initial`, that is the only start.
Affine prealign(const ImagePair& pair, const std::optional<Affine>& initial, const Progress& progress);

}  // namespace volmatch
