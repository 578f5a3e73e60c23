#include "core/registration/output/dense_output.h"

#include "core/compute/filters.h"
#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "core/registration/output/unfold.h"

namespace volmatch {
namespace {

FieldStatistics write_field(const NodeResult& result, Volume& field, std::int64_t buffer_bytes) {
  Executor& executor = result.field.executor();
  const Grid& grid = field.grid;
  // The difference is taken in double precision: coordinates may be far larger than displacements.
  const Affine linear_part =
      Affine{result.linear.linear - Mat3<double>{}, result.linear.offset} * grid.physical_from_index;
  const Mat3<double> physical_from_nodes = result.linear.linear * result.grid.physical_from_index.linear;
  FieldStatistics statistics;
  for (const Box& slab : split_into_slabs(grid.size, buffer_bytes / 16)) {
    const Box written = slab.grown({0, 0, 1}, grid.size);
    const int skipped = slab.first.z - written.first.z;
    const auto values = make_image<WriteField, Float3>(executor, written.size, 1, result.field, written.first,
                                                       grid.index_in(result.grid).as<float>(), linear_part.as<float>(),
                                                       physical_from_nodes.as<float>());
    const Image<FieldStatistics> columns(executor, {slab.size.x, 1, slab.size.z});
    executor.run(columns.size(), MeasureField{values, skipped, grid.index_from_physical().linear.as<float>(), columns},
                 slab.size.y);
    for (const FieldStatistics& column : columns.download()) statistics.add(column);
    executor.download(&field.as<Float3>()[offset_of(slab.first, grid.size)], &values.view()({0, 0, skipped}),
                      count(slab.size) * sizeof(Float3));
  }
  return statistics;
}

}  // namespace

FieldStatistics write_unfolded_field(NodeResult& result, Volume& field, std::int64_t buffer_bytes) {
  constexpr float kLeastAtNodes = 0.03F;
  // So far above zero that another program's rounding cannot take it below.
  const double least_written = 0.002 * result.linear.linear.determinant();
  // Sound corners almost always make sound voxels. If not, a smoother and smaller field does.
  for (int attempt = 0; attempt < 24; ++attempt) {
    unfold(result.field, kLeastAtNodes * float(lesser(attempt + 1, 4)));
    const FieldStatistics statistics = write_field(result, field, buffer_bytes);
    if (statistics.least_jacobian > least_written && std::isfinite(statistics.length_sum)) return statistics;
    if (attempt >= 3) result.field = smooth(combine(result.field, attempt < 8 ? 1.0F : 0.7F, result.field, 0), attempt);
  }
  throw InputError(
      "no field without folds can be stored in single precision on this grid; check the volumes' origins and spacings");
}

Volume write_confidence(const NodeResult& result, const Grid& grid, std::int64_t buffer_bytes) {
  Volume confidence(grid, PixelType::kFloat32);
  for (const Box& slab : split_into_slabs(grid.size, buffer_bytes / 16)) {
    make_image<SampleNodes>(result.confidence.executor(), slab.size, 1, result.confidence,
                            grid.cropped(slab).index_in(result.grid).as<float>(), Float3::all(1))
        .download_to(&confidence.as<float>()[offset_of(slab.first, grid.size)]);
  }
  return confidence;
}

}  // namespace volmatch
