// Repairs a field where it folds or nearly does, and nowhere else.
#pragma once

#include "core/compute/tiler.h"

namespace volmatch {

enum class Persistence {
  kGentle,  ///< Leaves the few knots that only smoothing would undo.
  kUntilSound,
};

/// Changes a stored field as little as it can until the Jacobian determinant is at least `least_allowed` (below 1) at
/// every corner of every cell of nodes. A field that already is stays as it was. So do the first `held`
/// layers of nodes along each axis, and the corners next to them may remain crushed. With `along`, nodes move only
/// along that axis.
void unfold(const Tiler& tiler, Floats& field, float least_allowed, Persistence persistence = Persistence::kUntilSound,
            Int3 held = {}, std::optional<int> along = {});

/// Works only near the nodes that are marked with 1.
void unfold_around(const Tiler& tiler, Floats& field, const Floats& marks, float least_allowed,
                   std::optional<int> along);

/// Nearly all knots yield to so many rounds of `ease`, which leave the rest of the field as it is.
constexpr int kNarrowEasings = 6;

/// Smooths the field around the nodes that are marked with 1, but for the `held` layers. The reach grows with each
/// `round`, at last by doubling, so that even a field that folds everywhere is sound after a few.
void ease(Floats& field, Floats marks, int round, Int3 held);

}  // namespace volmatch
