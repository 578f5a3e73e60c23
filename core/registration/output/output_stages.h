// From a field's nodes to the voxels that are written.
#pragma once

#include "core/compute/stage.h"
#include "core/fields/gradient.h"
#include "core/geometry/interpolate.h"
#include "core/registration/output/field_statistics.h"

namespace volmatch {

/// A box of the nodes, as a function of another grid's voxels.
struct StoredNodes {
  FloatsIn values;
  Int3 first, size;
  AffineMap<float> node_from_voxel;

  VM_INLINE Float3 place(Int3 voxel) const { return node_from_voxel(voxel.as<float>()) - first.as<float>(); }
};

/// Interpolates up to three channels, for a box that starts at `first`.
struct SampleNodes {
  StoredNodes nodes;
  Int3 first;
  Float3 scale;  ///< For each channel.
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const int channel = take_channel(at, out.size);
    out(at, channel) =
        scale[channel] * interpolate_linear(nodes.place(first + at), nodes.size, nodes.values.plane(channel));
  }
};

/// Writes physical displacements, the linear part included, for a box that starts at `first`.
struct WriteField {
  StoredNodes nodes;
  Int3 first;
  AffineMap<float> linear_part_from_voxel;
  Mat3<float> physical_from_nodes;
  View<Float3> out;

  VM_INLINE void operator()(Int3 at) const {
    const auto node = [&](Int3 corner) { return nodes.values.vector(corner); };
    out(at) = linear_part_from_voxel((first + at).as<float>()) +
              physical_from_nodes * interpolate_linear(nodes.place(first + at), nodes.size, node) + 0.0F;
  }
};

/// Measures the `rows` of the written field from voxel `first` on, a short column along y at a time.
struct MeasureField {
  static constexpr int kBandRows = 16;
  View<const Float3> field;
  Int3 first;
  int rows;
  Mat3<float> index_from_physical;
  View<FieldStatistics> out;

  VM_INLINE void operator()(Int3 column) const {
    FieldStatistics statistics;
    Int3 at = first + column * Int3{1, kBandRows, 1};
    for (const int end = lesser(at.y + kBandRows, first.y + rows); at.y < end; ++at.y) {
      const float jacobian =
          (Mat3<float>{} + displacement_gradient(field, at, field.size, index_from_physical)).determinant();
      const float distance = length(field(at));
      statistics.add({jacobian, jacobian, distance, distance, distance, offset_of(at, field.size)});
    }
    out(column) = statistics;
  }
};

/// Joins the short columns into whole ones.
struct JoinBands {
  View<const FieldStatistics> bands;
  View<FieldStatistics> out;

  VM_INLINE void operator()(Int3 column) const {
    FieldStatistics statistics;
    for (Int3 at = column; at.y < bands.size.y; ++at.y) statistics.add(bands(at));
    out(column) = statistics;
  }
};

VM_STAGE(SampleNodes);
VM_STAGE(WriteField);
VM_STAGE(MeasureField);
VM_STAGE(JoinBands);

}  // namespace volmatch
