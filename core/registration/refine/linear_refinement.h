// Continuous refinement of a rigid or affine map, on the same terms as the field's.
#pragma once

#include "core/registration/settings.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// Improves the map with the images of `level`.
Affine refine_linear(const ImagePair& pair, int level, Model model, const Affine& start);

}  // namespace volmatch
