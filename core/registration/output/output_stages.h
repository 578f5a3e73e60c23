// From a field's nodes to the voxels that are written.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/gradient.h"
#include "core/geometry/interpolate.h"

namespace volmatch {

/// Interpolates up to three channels at the voxels of another grid.
struct SampleNodes {
  FloatsIn nodes;
  AffineMap<float> node_from_voxel;
  Float3 scale;  ///< For each channel.
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, out.size);
    out(at, channel) =
        scale[channel] * interpolate_linear(node_from_voxel(at.as<float>()), nodes.size, nodes.plane(channel));
  }
};

/// Writes physical displacements, the linear part included, for a slab that starts at `first`.
struct WriteField {
  FloatsIn field;
  Int3 first;
  AffineMap<float> node_from_voxel;
  AffineMap<float> linear_part_from_voxel;
  Mat3<float> physical_from_nodes;
  View<Float3> out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 voxel = (first + at).as<float>();
    const auto node = [&](Int3 corner) { return field.vector(corner); };
    out(at) = linear_part_from_voxel(voxel) +
              physical_from_nodes * interpolate_linear(node_from_voxel(voxel), field.size, node) + 0.0F;
  }
};

struct FieldStatistics {
  float least_jacobian = std::numeric_limits<float>::max();
  float greatest_jacobian = std::numeric_limits<float>::lowest();
  float shortest = std::numeric_limits<float>::max();
  float longest = 0;
  double length_sum = 0;

  VM_INLINE void add(const FieldStatistics& other) {
    least_jacobian = lesser(least_jacobian, other.least_jacobian);
    greatest_jacobian = greater(greatest_jacobian, other.greatest_jacobian);
    shortest = lesser(shortest, other.shortest);
    longest = greater(longest, other.longest);
    length_sum += other.length_sum;
  }
};

/// Measures the written field, a column along y at a time, from slice `first_z` on.
struct MeasureField {
  View<const Float3> field;
  int first_z;
  Mat3<float> index_from_physical;
  View<FieldStatistics> out;

  VM_INLINE void operator()(Int3 column) const {
    FieldStatistics statistics;
    for (Int3 at{column.x, 0, first_z + column.z}; at.y < field.size.y; ++at.y) {
      const float jacobian =
          (Mat3<float>{} + displacement_gradient(field, at, field.size, index_from_physical)).determinant();
      const float distance = length(field(at));
      statistics.add({jacobian, jacobian, distance, distance, distance});
    }
    out(column) = statistics;
  }
};

VM_STAGE(SampleNodes);
VM_STAGE(WriteField);
VM_STAGE(MeasureField);

}  // namespace volmatch
