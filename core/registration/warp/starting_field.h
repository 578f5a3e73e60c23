// A field that the user gives, as a deformation to start from.
#pragma once

#include "core/registration/warp/deformation.h"

namespace volmatch {

/// Splits `field` into a linear part and the rest. That part is rigid, unless the field has a large strain.
Deformation deformation_from(const Volume& field, const Pyramid& fixed, const Tuning& tuning);

/// At a physical point, or at the nearest that the field covers.
Double3 displacement_near(const Volume& field, Double3 point);

}  // namespace volmatch
