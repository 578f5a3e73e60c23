#include "core/registration/output/dense_output.h"

#include "core/compute/filters.h"
#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "core/registration/output/output_stages.h"
#include "core/registration/output/unfold.h"

namespace volmatch {
namespace {

/// The nodes that a slab of `grid` lies between. Both grids have the same axes.
StoredNodes nodes_under(const Box& slab, const Grid& grid, const Grid& nodes) {
  const Affine node_from_voxel = grid.index_in(nodes);
  const int first = voxel_below(node_from_voxel(slab.first.as<double>()) - 0.01, nodes.size).z;
  const int last = voxel_below(node_from_voxel((slab.end() - 1).as<double>()) + 1.01, nodes.size).z;
  return {{}, {0, 0, first}, {nodes.size.x, nodes.size.y, last + 1 - first}, node_from_voxel.as<float>()};
}

std::vector<Box> slabs_of(const Tiler& tiler, const Grid& grid, const Grid& nodes) {
  const std::int64_t bytes_per_voxel = 13 + 12 * divide_up(nodes.voxels(), grid.voxels());
  return split_into_slabs(grid.size, tiler.buffer_bytes() / bytes_per_voxel);
}

struct Written {
  FieldStatistics statistics;
  std::vector<Int3> folds;  ///< The worst voxel of each column that folds.
};

Written write_field(const Tiler& tiler, const NodeField& field, const Grid& grid, VolumeSink* sink) {
  Executor& executor = tiler.device();
  // The difference is taken in double precision: coordinates may be far larger than displacements.
  const Affine linear_part =
      Affine{field.linear.linear - Mat3<double>{}, field.linear.offset} * grid.physical_from_index;
  const Mat3<double> physical_from_nodes = field.linear.linear * field.grid.physical_from_index.linear;
  // So far above zero that another program's rounding cannot take it below.
  const double least_allowed = 0.002 * field.linear.linear.determinant();
  Written written;
  for (const Box& slab : slabs_of(tiler, grid, field.grid)) {
    const Box box = slab.grown({0, 0, 1}, grid.size);
    const int skipped = slab.first.z - box.first.z;
    StoredNodes under = nodes_under(box, grid, field.grid);
    const Floats nodes = tiler.fetch(field.nodes, {under.first, under.size});
    under.values = nodes;
    const auto values = make_image<WriteField, Float3>(executor, box.size, 1, under, box.first, linear_part.as<float>(),
                                                       physical_from_nodes.as<float>());
    const Image<FieldStatistics> columns(executor, {slab.size.x, 1, slab.size.z});
    executor.run(columns.size(), MeasureField{values, skipped, grid.index_from_physical().linear.as<float>(), columns},
                 slab.size.y);
    for (const FieldStatistics& column : columns.download()) {
      written.statistics.add(column);
      if (!(column.least_jacobian > least_allowed))
        written.folds.push_back(box.first + voxel_at(column.most_crushed, box.size));
    }
    // A field that folds is written again once it is repaired.
    if (sink == nullptr || !written.folds.empty()) continue;
    sink->write(slab, [&](void* to) {
      executor.download(to, &values.view()({0, 0, skipped}), count(slab.size) * sizeof(Float3));
    });
  }
  if (!std::isfinite(written.statistics.length_sum)) written.folds.emplace_back();
  return written;
}

/// 1 at the nodes that the folded voxels' differences depend on.
Floats mark_nodes(const NodeField& field, const Grid& grid, const std::vector<Int3>& folds) {
  const Int3 size = field.grid.size;
  const Affine node_from_voxel = grid.index_in(field.grid);
  std::vector<float> marks(count(size));
  for (const Int3 voxel : folds) {
    const Int3 first = voxel_below(node_from_voxel((voxel - 1).as<double>()), size);
    const Int3 around = voxel_below(node_from_voxel((voxel + 1).as<double>()) + 1.0, size) + 1 - first;
    for (std::int64_t index = 0; index < count(around); ++index)
      marks[offset_of(first + voxel_at(index, around), size)] = 1;
  }
  return Floats::uploaded(field.nodes.executor(), marks.data(), size);
}

}  // namespace

FieldStatistics write_unfolded_field(const Tiler& tiler, NodeField& field, const Grid& grid, VolumeSink* sink,
                                     const Tuning& tuning) {
  // Smoothing a field at every voxel until each corner is sound would undo the match far around.
  const Persistence persistence = field.is_dense ? Persistence::kGentle : Persistence::kUntilSound;
  // Sound corners almost always make sound voxels. If not, a smoother field around that place does.
  for (int attempt = 0; attempt < 32; ++attempt) {
    unfold(tiler, field.nodes, tuning.least_corner_determinant, persistence);
    const Written written = write_field(tiler, field, grid, sink);
    if (written.folds.empty()) return written.statistics;
    ease(field.nodes, mark_nodes(field, grid, written.folds), attempt / 2, 1 + squared(attempt));
  }
  throw InputError(
      "no field without folds can be stored in single precision on this grid; check the volumes' origins and spacings");
}

FieldStatistics write_thinned_field(const Tiler& tiler, const NodeField& field, const Grid& grid, VolumeSink& sink,
                                    const Tuning& tuning) {
  const Written written = write_field(tiler, field, grid, &sink);
  if (written.folds.empty()) return written.statistics;
  NodeField thinned{field.linear, grid, Floats(tiler.store(), grid.size, 3)};
  const StoredNodes all{field.nodes, {}, field.grid.size, grid.index_in(field.grid).as<float>()};
  tiler.store().run(thinned.nodes.all_slices(),
                    SampleNodes{all, {}, (field.grid.spacing() / grid.spacing()).as<float>(), thinned.nodes});
  return write_unfolded_field(tiler, thinned, grid, &sink, tuning);
}

void write_node_values(const Tiler& tiler, const Floats& values, const Grid& nodes, const Grid& grid,
                       VolumeSink& sink) {
  for (const Box& slab : slabs_of(tiler, grid, nodes)) {
    StoredNodes under = nodes_under(slab, grid, nodes);
    const Floats part = tiler.fetch(values, {under.first, under.size});
    under.values = part;
    const Floats sampled = make_image<SampleNodes>(tiler.device(), slab.size, 1, under, slab.first, Float3::all(1));
    sink.write(slab, [&](void* to) { sampled.download_to(static_cast<float*>(to)); });
  }
}

}  // namespace volmatch
