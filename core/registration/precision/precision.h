// The last hundredths of a voxel, where intensities correspond and the deformation is smooth.
#pragma once

#include "core/compute/filters.h"
#include "core/registration/settings.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

constexpr PassShape kPrecisionShape{16, 4, 40, kSplineFilterRadius + 2};

/// If the images differ by noise alone, replaces the field, which is on level 1, by a spline that is as fine as
/// the images support at each place, fitted with cubic sampling. A large strain blurs one image against the
/// other, so with `is_strained` the fit is tried in any case. Returns whether it was kept.
bool refine_precisely(const ImagePair& pair, float smoothness, bool is_strained, Deformation& deformation);

/// The same last step for a rigid or affine map, with the images of `level`. Returns whether it ran.
bool refine_linear_precisely(const ImagePair& pair, int level, Model model, Affine& linear);

}  // namespace volmatch
