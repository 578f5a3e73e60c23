// The field that follows normal equations and bends least: a thin-plate spline on a grid.
#pragma once

#include "core/registration/terms/evidence.h"

namespace volmatch {

struct BendingProblem {
  /// NormalEquations about `origin`, which is a field on the same grid.
  const Floats &equations, &origin;
  /// Three channels: 1 if the edge to the next node along that axis holds, and 0 across a jump or a face.
  const Floats& edges;
  /// The share of the penalty at each node.
  const Floats& shares;
  Penalty penalty;
};

/// Goes from `start` toward the least energy by conjugate gradients. Each step sums the answers of all coarser grids
/// (Bramble, Pasciak and Xu, 1990), so that it also bridges wide gaps in the texture.
Floats solve_bending(const BendingProblem& problem, const Floats& start, int iterations);

}  // namespace volmatch
