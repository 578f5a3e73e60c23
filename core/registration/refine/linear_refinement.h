// Continuous refinement of a rigid or affine map, on the same terms as the field's.
#pragma once

#include "core/registration/refine/problem.h"

namespace volmatch {

/// Improves the map with the images of `level`, in at most so many iterations.
Affine refine_linear(const Problem& problem, int level, Model model, int iterations, const Affine& start);

}  // namespace volmatch
