// A transform as a stage follows it.
#pragma once

#include "core/fields/sampling.h"

namespace volmatch {

/// Takes the voxels of a grid through fields and linear maps. Beyond a field nothing moves, as in ITK.
struct Chain {
  struct Link {
    FieldVoxels field;
    Affine node_from_point;
    Affine next_from_moved;
  };
  Affine point_from_voxel;
  const Link* links = nullptr;
  int length = 0;
  /// Only a field that acts first can be a thinned copy of the grid, or have the very same nodes.
  enum class Start { kLinear, kBetweenNodes, kOnNodes } start = Start::kLinear;

  VM_INLINE bool is_moved_by(int link, Double3 node) const {
    const FieldVoxels& field = links[link].field;
    return link == 0 && start != Start::kLinear ? field.reaches(node) : is_inside(node, field.size);
  }

  VM_INLINE Double3 operator()(Int3 voxel) const {
    Double3 point = point_from_voxel(voxel.as<double>());
    const bool is_on_nodes = start == Start::kOnNodes && length > 0;
    if (is_on_nodes) point = links[0].next_from_moved(point + links[0].field(voxel).as<double>());
    for (int index = int(is_on_nodes); index < length; ++index) {
      const Link& link = links[index];
      const Double3 node = link.node_from_point(point);
      if (is_moved_by(index, node)) point += link.field.between(node);
      point = link.next_from_moved(point);
    }
    return point;
  }
};

}  // namespace volmatch
