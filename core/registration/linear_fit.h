// Rigid and affine maps from point matches and from evidence.
#pragma once

#include <vector>

#include "core/grid.h"
#include "core/image.h"

namespace volmatch {

struct PointMatch {
  Double3 from, to;
};

struct RobustFit {
  Affine map;
  /// The number of matches that agree with it, counting near misses in part.
  double support = 0;
};

/// The rigid map that most matches agree with to within `tolerance` (RANSAC, then reweighted least squares).
RobustFit fit_rigid(const std::vector<PointMatch>& matches, double tolerance);

enum class Model { kRigid, kAffine, kDeformable };

/// Sums the evidence of each 2×2×2 nodes. Displacements still count the finer nodes.
Floats pool_evidence(const Floats& evidence);

/// The physical map, near the identity, that best follows evidence on the nodes of `grid`.
Affine fit_to_evidence(const Floats& evidence, const Grid& grid, Model model);

/// By `angle` radians about `axis` through `centre`.
Affine rotation_about(Double3 centre, Double3 axis, double angle);

}  // namespace volmatch
