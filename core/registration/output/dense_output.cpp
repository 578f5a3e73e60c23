#include "core/registration/output/dense_output.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "core/registration/output/output_stages.h"
#include "core/registration/output/unfold.h"

namespace volmatch {
namespace {

/// The nodes that a slab of `grid` lies between, on the device. Both grids have the same axes.
struct NodesUnder {
  Floats fetched;
  StoredNodes stored;

  NodesUnder(const Tiler& tiler, const Floats& values, const Grid& nodes, const Box& slab, const Grid& grid) {
    const Affine node_from_voxel = grid.index_in(nodes);
    const Int3 first = voxel_below(node_from_voxel(slab.first.as<double>()) - 0.01, nodes.size);
    const Int3 last = voxel_below(node_from_voxel((slab.end() - 1).as<double>()) + 1.01, nodes.size);
    const Box box{first, last + 1 - first};
    fetched = tiler.borrow(values, box);
    stored = {fetched, first - tiler.place_of(box).first, fetched.size(), node_from_voxel.as<float>()};
  }
};

/// Whole slices of `part`, unless even one is too large.
std::vector<Box> slabs_of(const Tiler& tiler, const Box& part, const Grid& grid, const Grid& nodes) {
  if (count(part.size) == 0) return {};
  const double nodes_per_voxel = std::abs(grid.index_in(nodes).linear.determinant());
  const double bytes_per_voxel = 15 + 12 * std::ceil(lesser(nodes_per_voxel, double(nodes.voxels())));
  const auto rows = int(greater(double(tiler.buffer_bytes()) / bytes_per_voxel / part.size.x, 1.0));
  std::vector<Box> slabs = split_into_tiles(part.size, {part.size.x, rows, greater(rows / part.size.y, 1)});
  for (Box& slab : slabs) slab.first += part.first;
  return slabs;
}

/// `vectors` has three floats a voxel along x.
void download_box(const Floats& vectors, const Box& box, void* to) {
  const Box floats{box.first * Int3{3, 1, 1}, box.size * Int3{3, 1, 1}};
  if (floats.size.x != vectors.size().x || floats.size.y != vectors.size().y)
    return Tiler::crop_to(vectors.executor(), vectors, floats).download_to(static_cast<float*>(to));
  vectors.executor().download(to, &vectors.view()(floats.first), count(floats.size) * sizeof(float));
}

Image<FieldStatistics> measure_columns(Executor& executor, View<const Float3> field, const Box& box, const Grid& grid) {
  const Image<FieldStatistics> bands(executor, divide_up(box.size, Int3{1, MeasureField::kBandRows, 1}));
  executor.run(bands.size(),
               MeasureField{field, box.first, box.size.y, grid.index_from_physical().linear.as<float>(), bands},
               MeasureField::kBandRows);
  return make_image<JoinBands, FieldStatistics>(executor, {box.size.x, 1, box.size.z}, 1, bands);
}

/// Joins them along z first, which leaves the host little to do.
FieldStatistics join_columns(const Image<FieldStatistics>& columns) {
  const View<const FieldStatistics> in_one_slice{columns.data(), {columns.size().x, columns.size().z, 1}};
  FieldStatistics all;
  for (const FieldStatistics& plane :
       make_image<JoinBands, FieldStatistics>(columns.executor(), {columns.size().x, 1, 1}, 1, in_one_slice).download())
    all.add(plane);
  return all;
}

struct Written {
  FieldStatistics statistics;
  std::vector<Int3> folds;  ///< The worst voxel of each column that folds.
};

Written write_field(const Tiler& tiler, const NodeField& field, const Grid& grid, const Tile& part, VolumeSink* sink) {
  Executor& executor = tiler.device();
  // The difference is taken in double precision: coordinates may be far larger than displacements.
  const Affine linear_part =
      Affine{field.linear.linear - Mat3<double>{}, field.linear.offset} * grid.physical_from_index;
  const Mat3<double> physical_from_nodes = field.linear.linear * field.grid.physical_from_index.linear;
  // So far above zero that another program's rounding cannot take it below.
  const double least_allowed = 0.002 * field.linear.linear.determinant();
  Written written;
  for (const Box& slab : slabs_of(tiler, part.core, grid, field.grid)) {
    const Int3 first = greater(slab.first - 1, part.box.first);
    const Box box{first, lesser(slab.end() + 1, part.box.end()) - first}, inner{slab.first - first, slab.size};
    const NodesUnder nodes(tiler, field.nodes, field.grid, box, grid);
    const Floats vectors(executor, box.size * Int3{3, 1, 1});
    const View<Float3> values{reinterpret_cast<Float3*>(vectors.data()), box.size};
    executor.run(box.size,
                 WriteField{nodes.stored, box.first, linear_part.as<float>(), physical_from_nodes.as<float>(), values});
    const Image<FieldStatistics> columns = measure_columns(executor, {values.data, box.size}, inner, grid);
    const FieldStatistics all = join_columns(columns);
    written.statistics.add(all);
    const auto folds = [&](const FieldStatistics& part) { return !(part.least_jacobian > least_allowed); };
    for (const FieldStatistics& column : folds(all) ? columns.download() : std::vector<FieldStatistics>()) {
      if (folds(column)) written.folds.push_back(box.first + voxel_at(column.most_crushed, box.size));
    }
    // A field that folds is written again once it is repaired.
    if (sink == nullptr || !written.folds.empty()) continue;
    sink->write(slab, [&](void* to) { download_box(vectors, inner, to); });
  }
  if (!std::isfinite(written.statistics.length_sum)) written.folds.push_back(part.core.first);
  return written;
}

/// 1 at the nodes that the folded voxels' differences depend on.
Floats mark_nodes(const NodeField& field, const Grid& grid, const std::vector<Int3>& folds) {
  const Int3 size = field.grid.size;
  const Affine node_from_voxel = grid.index_in(field.grid);
  std::vector<Int3> nodes;
  for (const Int3 voxel : folds) {
    const Int3 first = voxel_below(node_from_voxel((voxel - 1).as<double>()), size);
    const Int3 around = voxel_below(node_from_voxel((voxel + 1).as<double>()) + 1.0, size) + 1 - first;
    for (std::int64_t index = 0; index < count(around); ++index) nodes.push_back(first + voxel_at(index, around));
  }
  // Each node once, since a stage's voxels must not write to the same place.
  std::ranges::sort(nodes, {}, [&](Int3 node) { return offset_of(node, size); });
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  Executor& executor = field.nodes.executor();
  const auto list = Image<Int3>::uploaded(executor, nodes);
  Floats marks = Floats::zeros(executor, size);
  executor.run(list.size(), MarkListed{list.data(), marks});
  return marks;
}

}  // namespace

FieldStatistics write_unfolded_field(const Tiler& tiler, NodeField& field, const Grid& grid, const Tile& part,
                                     VolumeSink* sink, const Tuning& tuning) {
  // Smoothing until every corner is sound would undo the match far around, as where an organ slides. So a whole field
  // is smoothed only where a voxel folds. A brick's corners must all be sound, since later bricks cannot move its
  // nodes.
  const bool is_whole = part.core.size == grid.size;
  const auto unfold_all = [&] {
    unfold(tiler, field.nodes, tuning.least_corner_determinant,
           is_whole ? Persistence::kGentle : Persistence::kUntilSound, field.held, field.along);
  };
  unfold_all();
  for (int attempt = 0; attempt < 32; ++attempt) {
    const Written written = write_field(tiler, field, grid, part, sink);
    if (written.folds.empty()) return written.statistics;
    const Floats marks = mark_nodes(field, grid, written.folds);
    ease(field.nodes, marks.shared(), attempt, field.held);
    // Easing crushes other corners nearby. While it is narrow, only those need opening.
    if (is_whole && attempt < kNarrowEasings) {
      unfold_around(tiler, field.nodes, marks, tuning.least_corner_determinant, field.along);
    } else {
      unfold_all();
    }
  }
  throw InputError(
      "no field without folds can be stored in single precision on this grid; check the volumes' origins and spacings");
}

std::optional<FieldStatistics> write_field_if_sound(const Tiler& tiler, const NodeField& field, const Grid& grid,
                                                    const Tile& part, VolumeSink* sink) {
  const Written written = write_field(tiler, field, grid, part, sink);
  return written.folds.empty() ? std::optional(written.statistics) : std::nullopt;
}

void write_node_values(const Tiler& tiler, const Floats& values, const Grid& nodes, const Grid& grid, const Box& part,
                       VolumeSink& sink) {
  for (const Box& slab : slabs_of(tiler, part, grid, nodes)) {
    const NodesUnder under(tiler, values, nodes, slab, grid);
    const Floats sampled = make_image<SampleNodesPacked>(tiler.device(), slab.size * Int3{values.channels(), 1, 1}, 1,
                                                         under.stored, slab.first, values.channels());
    sink.write(slab, [&](void* to) { sampled.download_to(static_cast<float*>(to)); });
  }
}

}  // namespace volmatch
