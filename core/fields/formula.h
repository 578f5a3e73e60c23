// A deformation that has no voxels, such as a B-spline. It is evaluated on the host, a point at a time.
#pragma once

#include <functional>

#include "core/geometry/grid.h"

namespace volmatch {

struct MappedPoint {
  Double3 place;
  /// Whether every field holds the point on its way. Otherwise `place` is an extrapolation.
  bool inside = true;
};

struct Formula {
  /// Any thread may call them.
  std::function<MappedPoint(Double3)> forward, backward;

  Formula inverse() const { return {backward, forward}; }
  /// The same deformation for coordinates that are `factor` times as large.
  Formula scaled(double factor) const;
};

/// `map` is smooth within the space that the voxels of `domain` cover. The way back is found by a search.
Formula formula_of(const std::function<Double3(Double3)>& map, const Grid& domain);

}  // namespace volmatch
