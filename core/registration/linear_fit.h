// Rigid and affine maps from evidence.
#pragma once

#include "core/grid.h"
#include "core/image.h"

namespace volmatch {

enum class Model { kRigid, kAffine, kDeformable };

/// Sums the evidence of each 2×2×2 nodes. Displacements still count the finer nodes.
Floats pool_evidence(const Floats& evidence);

/// The physical map, near the identity, that best follows evidence on the nodes of `grid`.
Affine fit_to_evidence(const Floats& evidence, const Grid& grid, Model model);

}  // namespace volmatch
