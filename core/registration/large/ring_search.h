// Finds the axis of a large pair's rings, which are too fine for its overview and nearly straight in most bricks.
#pragma once

#include "core/registration/large/brick.h"

namespace volmatch {

/// The map from physical space to the rings' frame, from at most so many probes.
std::optional<Affine> search_ring_axis(const LargePair& pair, std::size_t most_probes, Executor& executor,
                                       const Progress& progress);

}  // namespace volmatch
