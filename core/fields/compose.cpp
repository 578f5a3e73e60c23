#include "core/fields/compose.h"

#include "core/fields/chain_stages.h"
#include "core/fields/staged_chain.h"

namespace volmatch {

Volume compose(const Workspace& workspace, const Transform& transform, const Grid& grid) {
  Executor& executor = workspace.executor;
  Volume field = Volume::field(grid);
  for_each_tile(workspace, grid.size, [&](const Box& tile, TileBudget& budget) {
    StagedChain staged(executor, transform, grid, tile);
    if (!budget.take(field, tile) || !staged.load(budget)) return false;
    const StagedBox out(executor, field, tile);
    executor.run(tile.size, ComposeChain{staged.chain(), grid.physical_from_index, tile.first, out.window<Float3>()},
                 1.0 + double(transform.links().size()));
    out.download();
    return true;
  });
  return field;
}

std::shared_ptr<const Volume> as_one_field(const Workspace& workspace, const Transform& transform) {
  if (transform.is_one_field()) return transform.links()[0].field;
  return std::make_shared<const Volume>(compose(workspace, transform, transform.first_nodes()));
}

}  // namespace volmatch
