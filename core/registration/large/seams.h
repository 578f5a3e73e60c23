// Joins the bricks' values on the nodes, and keeps of them only what later bricks overlap.
#pragma once

#include <array>
#include <map>

#include "core/compute/tiler.h"

namespace volmatch {

/// What becomes of the nodes around a brick once it is added, when those before it have been.
struct Joint {
  /// `brick` is in nodes, of which there are `size`. Neighbours fade into each other over `ramp` nodes.
  Joint(const Tile& brick, Int3 size, int ramp);

  Tile brick;
  int ramp;
  /// These three start at the same node, two ramps short of where the fade into the brick is done.
  Box touched;   ///< Up to the last node that has a share of the brick.
  Box complete;  ///< No later brick has a share in these.
  Box final;     ///< Nor will the repair of a fold in a later brick move these.

  /// The first layers of those boxes, which the voxels of earlier bricks and their differences depend on.
  Int3 held() const { return lesser(complete.first, Int3::all(1)) * 3; }
  /// The voxels of `grid` that lie between the final nodes, and as its box those between the complete ones. Both grids
  /// have the same axes.
  Tile voxels(const Grid& grid, const Grid& nodes) const;
};

class Seams {
 public:
  /// Adds `values`, which cover the brick with its halo, and lets `use` read and change the complete nodes.
  void join(const Joint& joint, const Floats& values, const std::function<void(Floats&)>& use);

 private:
  /// In host memory, by their first node.
  std::map<std::array<int, 3>, std::vector<float>> kept_;
};

}  // namespace volmatch
