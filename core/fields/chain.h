// A transform as a stage follows it.
#pragma once

#include "core/fields/lanes.h"
#include "core/fields/sampling.h"

namespace volmatch {

/// Takes the voxels of a grid through fields and linear maps. Beyond a field nothing moves, as in ITK.
struct Chain {
  struct Link {
    FieldVoxels field;
    Affine node_from_point;
    Affine next_from_moved;
    std::int64_t repeats_faces;  ///< As wide as the other members, so that no byte of an upload is left unset.
  };
  Affine point_from_voxel;
  const Link* links = nullptr;
  int length = 0;
  /// Only a field that acts first can be a thinned copy of the grid, or have the very same nodes.
  enum class Start { kLinear, kBetweenNodes, kOnNodes } start = Start::kLinear;

  /// Where a field's nodes stop counting.
  VM_INLINE Double3 end_of(int link) const {
    return links[link].field.size.as<double>() - (link == 0 && start != Start::kLinear ? kShortOfStep : 0.5);
  }

  /// From the voxel `first` on along x.
  template <int Lanes>
  VM_INLINE Points<Lanes> follow(Int3 first) const {
    Points<Lanes> points, nodes, shifts;
    points.set([&](int lane) { return point_from_voxel((first + Int3{lane, 0, 0}).as<double>()); });
    for (int index = 0; index < length; ++index) {
      const Link link = links[index];
      if (index == 0 && start == Start::kOnNodes) {
        const Float3* vectors = &link.field(first);
        shifts.set([&](int lane) { return vectors[lane].as<double>(); });
      } else {
        const Double3 end = end_of(index);
        const auto beyond = double(link.repeats_faces);
        nodes.set([&](int lane) { return link.node_from_point(points[lane]); });
        const CellsAround<Lanes> cells(nodes, link.field);
        cells.interpolate(&link.field.data->x, 3, shifts.x);
        cells.interpolate(&link.field.data->y, 3, shifts.y);
        cells.interpolate(&link.field.data->z, 3, shifts.z);
        shifts.set([&](int lane) { return shifts[lane] * (is_before(nodes[lane], end) ? 1.0 : beyond); });
      }
      points.set([&](int lane) { return link.next_from_moved(points[lane] + shifts[lane]); });
    }
    return points;
  }
  VM_INLINE Double3 operator()(Int3 voxel) const { return follow<1>(voxel)[0]; }
};

}  // namespace volmatch
