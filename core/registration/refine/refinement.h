// Continuous refinement of the field: Gauss-Newton iterations on descriptors and local correlation.
#pragma once

#include "core/registration/refine/problem.h"

namespace volmatch {

/// The one step whose tiles do not give the bytes of the whole, since each iteration reaches further.
PassShape refinement_shape(const Tuning& tuning);

/// Neighbours fade into each other over the inner half of their overlap, well before their own faces disturb them.
void blend_into(const Floats& whole, const Floats& values, const Tile& tile, int margin);

/// Improves a field in the midway frame with the images of `level`, and leaves it on the level above.
void refine_field(const Problem& problem, int level, const Stiffness& stiffness, Deformation& deformation,
                  const Progress& progress);

/// The size of the gradient of a field's high frequencies. It counts less for images that are mostly noise, since that
/// roughens a field too.
Floats roughness_of(const ImagePair& pair, const Floats& field);

/// On level 2, in the store: how much structure each place has.
Floats survey_pair(const ImagePair& pair, const Deformation& deformation);
double mean_roughness(const ImagePair& pair, const Deformation& deformation, const Floats& survey);

/// Near 1 if local correlations have one sign everywhere. At full resolution, since in wider windows a small subject's
/// outline correlates whatever lies inside.
double contrast_agreement(const ImagePair& pair, const Deformation& deformation);

/// Shapes that really differ need weak regularisation. That shows in how rough block matching has left the field. But
/// images of unlike contrast would lead a weakly held field astray.
Stiffness choose_stiffness(const ImagePair& pair, const Deformation& deformation, double roughness);

}  // namespace volmatch
