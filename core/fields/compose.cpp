#include "core/fields/compose.h"

#include "core/fields/chain_stages.h"
#include "core/fields/point_map.h"
#include "core/fields/staged_chain.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

Volume compose_by_points(const Transform& transform, const Grid& grid) {
  const PointMap map(transform);
  Volume field = Volume::field(grid);
  for_each_row(grid.size, [&](Int3 at) {
    for (; at.x < grid.size.x; ++at.x) {
      const Double3 point = grid.physical_from_index(at.as<double>());
      field.as<Float3>()[offset_of(at, grid.size)] = (map.as_resampled(point).place - point).as<float>();
    }
  });
  return field;
}

/// transform(x) - subtracted(voxel) at each voxel of `out`.
void follow_chain(const Workspace& workspace, const Transform& transform, const Affine& subtracted, const Volume& out) {
  Executor& executor = workspace.executor;
  for_each_tile(workspace, out.grid.size, [&](const Box& tile, TileBudget& budget) {
    StagedChain staged(executor, transform, out.grid, tile);
    if (!budget.take(out, tile) || !staged.load(budget)) return false;
    const StagedBox box(executor, out, tile);
    executor.run(tile.size, ComposeChain{staged.chain(), subtracted, tile.first, box.window<Float3>()},
                 1.0 + double(transform.links().size()));
    box.download();
    return true;
  });
}

}  // namespace

Volume compose(const Workspace& workspace, const Transform& transform, const Grid& grid) {
  if (transform.has_formula()) return compose_by_points(transform, grid);
  Volume field = Volume::field(grid);
  follow_chain(workspace, transform, grid.physical_from_index, field);
  return field;
}

void tabulate_places(const Workspace& workspace, const Transform& transform, const Volume& places) {
  follow_chain(workspace, transform, {Mat3<double>::diagonal({})}, places);
}

std::shared_ptr<const Volume> as_one_field(const Workspace& workspace, const Transform& transform, const Grid& grid) {
  if (transform.is_one_field()) return transform.links()[0].field;
  return std::make_shared<const Volume>(
      compose(workspace, transform, transform.has_formula() ? grid : transform.first_nodes()));
}

}  // namespace volmatch
