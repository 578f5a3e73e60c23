// A field that the user gives, as a deformation to start from.
#pragma once

#include "core/registration/warp/deformation.h"

namespace volmatch {

/// Splits `field` into its rigid part and the rest. Past its faces, its outer vectors continue rigidly.
Deformation deformation_from(const Volume& field, const Pyramid& fixed);

}  // namespace volmatch
