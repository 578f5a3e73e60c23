// Continuous refinement of a rigid or affine map, on the same terms as the field's.
#pragma once

#include "core/registration/refine/problem.h"

namespace volmatch {

/// Improves the map with the images of `level`, in at most so many iterations.
Affine refine_linear(const Problem& problem, int level, Model model, int iterations, const Affine& start);

/// The linear part of `start` after at most so many iterations on `level`, while its field stays as it is.
Affine iterate_linear(const Problem& problem, int level, Model model, int iterations, const Deformation& start);

}  // namespace volmatch
