// Continuous refinement: Gauss-Newton steps on descriptors and local correlation.
#pragma once

#include "core/registration/prepare/image_pair.h"
#include "core/registration/refine/linear_fit.h"

namespace volmatch {

/// Improves the field with the images of `level`, and leaves it on the level above.
void refine_field(const ImagePair& pair, int level, float smoothness, Deformation& deformation,
                  const Progress& progress);

/// From 1 down to 0.2, by how rough block matching has left the field: shapes that really differ need a supple one.
float choose_stiffness(const ImagePair& pair, const Deformation& deformation);

/// Improves a rigid or affine map with the images of `level`.
Affine refine_linear(const ImagePair& pair, int level, int steps, Model model, const Affine& start);

}  // namespace volmatch
