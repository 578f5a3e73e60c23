// The last hundredths of a voxel, where intensities correspond and the deformation is smooth.
#pragma once

#include "core/registration/prepare/image_pair.h"
#include "core/registration/refine/linear_fit.h"

namespace volmatch {

/// If the images differ by noise alone, replaces the field, which is on level 1, by a spline that is as stiff as
/// held-out voxels favour, fitted with cubic sampling.
void refine_precisely(const ImagePair& pair, float smoothness, Deformation& deformation);

/// The same last step for a rigid or affine map.
Affine refine_linear_precisely(const ImagePair& pair, Model model, Affine linear);

}  // namespace volmatch
