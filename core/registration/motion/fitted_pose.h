// The pose that a deformable fit reports.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// `found` followed by the rigid move that brings it nearest to `fitted`, where the images match. The search leaves the
/// start only for a clearly better pose, so its own may lack a shift that the field then took up.
Affine fitted_pose(const ImagePair& pair, const Deformation& fitted, const Affine& found);

}  // namespace volmatch
