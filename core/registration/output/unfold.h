// Repairs a field where it folds or nearly does.
#pragma once

#include "core/compute/image.h"

namespace volmatch {

/// Changes the field as little as it can until the Jacobian determinant is at least `least_allowed` (below 1) at every
/// corner of every cell of nodes. A field that already is stays as it was.
void unfold(Floats& field, float least_allowed);

}  // namespace volmatch
