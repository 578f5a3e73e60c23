// Rigid and affine maps from equations.
#pragma once

#include "core/compute/image.h"
#include "core/geometry/grid.h"

namespace volmatch {

enum class Model { kRigid, kAffine, kDeformable };

/// Sums the equations of each 2×2×2 nodes. Displacements still count the finer nodes.
Floats pool_equations(const Floats& equations);

/// The physical map, near the identity, that best follows equations on the nodes of `grid`.
Affine fit_linear(const Floats& equations, const Grid& grid, Model model);

}  // namespace volmatch
