// The regularised solve for a field's next update.
#pragma once

#include "core/compute/image.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

/// On the next coarser grid.
Floats wide_average(const Floats& field);
/// The field without most of its wide average. Only this is regularised, so that an even strain costs little.
Floats high_frequencies(const Floats& field, const Floats& average, const Tuning& tuning);

/// The update δ that minimises `equations` + Σ edge_weight · |difference of (`regularised` + δ)|² / 2 over neighbours,
/// where an edge's weight is the mean of its two nodes' `stiffness`. Each node's equations are first mixed with its
/// neighbours', and `dilation_weight` adds a damped step against the squared divergence of `regularised`.
Floats solve_update(Floats equations, const Floats& regularised, const Floats& stiffness, float dilation_weight,
                    const Tuning& tuning);

}  // namespace volmatch
