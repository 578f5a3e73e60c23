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

/// Likewise, but the channels of a voxel lie together along x, as in a file.
struct SampleNodesPacked {
  StoredNodes nodes;
  Int3 first;
  int channels;
  FloatsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Int3 voxel{at.x / channels, at.y, at.z};
    out(at) = interpolate_linear(nodes.place(first + voxel), nodes.size, nodes.values.plane(at.x % channels));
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

  static constexpr int reach() { return 1; }
  VM_INLINE void operator()(Int3 column) const { run<1>(column); }

  template <int Lanes>
  VM_INLINE void run(Int3 column) const {
    FieldStatistics statistics[Lanes];
    Int3 at = first + column * Int3{1, kBandRows, 1};
    for (const int end = lesser(at.y + kBandRows, first.y + rows); at.y < end; ++at.y) {
      // Several lanes are all inner voxels. Each sees a field that is three wide, and so has no faces to look for.
      const int skipped = Lanes > 1 ? at.x - 1 : 0;
      const Int3 own{Lanes > 1 ? 1 : at.x, at.y, at.z}, size{Lanes > 1 ? 3 : field.size.x, field.size.y, field.size.z};
      // A CPU cannot foresee the next lanes, which lie in three lines of its cache.
      for (int x = Lanes; Lanes > 1 && x < 2 * Lanes; x += 5) field.prefetch(at + Int3{x, 0, 1});
      float jacobians[Lanes], distances[Lanes];
      VM_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const auto value_at = [&](Int3 voxel) {
          const Float3& value = (&field(voxel + Int3{skipped, 0, 0}))[lane];
          return Float3{value.x, value.y, value.z};
        };
        jacobians[lane] =
            (Mat3<float>{} + displacement_gradient(value_at, own, size, index_from_physical)).determinant();
        distances[lane] = length(value_at(own));
      }
      for (int lane = 0; lane < Lanes; ++lane) {
        const float jacobian = jacobians[lane], distance = distances[lane];
        statistics[lane].add({jacobian, jacobian, distance, distance, distance, offset_of(at, field.size) + lane});
      }
    }
    for (int lane = 0; lane < Lanes; ++lane) out(column + Int3{lane, 0, 0}) = statistics[lane];
  }
};

/// Joins the short columns into whole ones.
struct JoinBands {
  View<const FieldStatistics> bands;
  View<FieldStatistics> out;

  VM_INLINE void operator()(Int3 column) const {
    FieldStatistics statistics;
#ifdef __CUDA_ARCH__
    // The threads may be few, so each must have many loads under way.
#pragma unroll 8
#endif
    for (Int3 at = column; at.y < bands.size.y; ++at.y) statistics.add(bands(at));
    out(column) = statistics;
  }
};

/// Runs along a list of nodes, and sets each to 1.
struct MarkListed {
  const Int3* nodes;
  FloatsOut marks;

  VM_INLINE void operator()(Int3 at) const { marks(nodes[at.x]) = 1; }
};

VM_STAGE(MarkListed);
VM_STAGE(SampleNodes);
VM_STAGE(SampleNodesPacked);
VM_STAGE(WriteField);
VM_STAGE(MeasureField);
VM_STAGE(JoinBands);

}  // namespace volmatch
