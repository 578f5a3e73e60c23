// Rigid and affine maps from the nodes' normal equations.
#pragma once

#include "core/compute/image.h"
#include "core/registration/settings.h"

namespace volmatch {

bool is_large_strain(const Mat3<double>& linear, const Tuning& tuning);

/// Sums the equations of each 2×2×2 nodes, `rounds` times. Displacements still count the finer nodes.
Floats pool_equations(const Floats& equations, int rounds = 1);

/// How often equations on so many nodes are pooled before the host takes them.
int poolings_for_fit(Int3 nodes);

/// The physical map, near the identity, that best follows the equations of the nodes of `grid`, which have been
/// pooled `poolings` times. Along `free_axis` of that grid a field will follow, so little counts there.
Affine fit_linear(const Floats& equations, const Grid& grid, int poolings, Model model,
                  std::optional<int> free_axis = {});

}  // namespace volmatch
