// A sample that is strongly compressed or stretched as a whole looks so different that blocks match only once that
// strain is taken out.
#pragma once

#include "core/registration/refine/problem.h"

namespace volmatch {

/// An affine map with a large strain, if one explains the images nearly as well as `matched` does. Otherwise an affine
/// start misleads where organs slide.
std::optional<Affine> large_even_strain(const Problem& problem, const Deformation& matched);

}  // namespace volmatch
