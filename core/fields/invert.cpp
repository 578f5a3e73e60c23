#include "core/fields/invert.h"

#include "core/fields/compose.h"
#include "core/fields/invert_stages.h"
#include "core/fields/point_map.h"
#include "core/geometry/tiling.h"

namespace volmatch {
namespace {

constexpr Int3 kRunSize{1, InvertRuns::kRun, 1};

/// The nodes that a search from these voxels will most likely look at.
Box likely_sources(const FieldMap& map, const Grid& voxels) {
  const Int3 size = map.vectors.size;
  const double margin = 1.25 * map.rough_error + 3;
  Int3 low = size, high;
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 index = map.rough_inverse(voxels.physical_from_index(corner_index(voxels.size, corner)));
    low = lesser(low, map.cell_of(index - margin));
    high = greater(high, map.far_corner(map.cell_of(index + margin)));
  }
  return {low, high - low + 1};
}

/// Fills some slices of `inverse`, and adds their accounts.
void invert_slices(const Workspace& workspace, const Volume& field, const FieldMap& map, Slices slices,
                   Inverse& inverse) {
  Executor& executor = workspace.executor;
  const Grid& grid = inverse.field.grid;
  const Int3 all_runs = divide_up(grid.size, kRunSize);
  const Box runs{{0, 0, slices.first}, {all_runs.x, all_runs.y, slices.end - slices.first}};
  std::vector<RunAccount> accounts(count(runs.size));
  const HostArray account_array(accounts.data(), runs.size, sizeof(RunAccount));
  const InvertRuns on_host{map,
                           grid.physical_from_index,
                           {},
                           slices.first,
                           std::numeric_limits<std::int64_t>::max(),
                           {inverse.field.as<Float3>().data(), {{}, grid.size}, grid.size},
                           {accounts.data(), {{}, runs.size}, runs.size}};

  for_each_tile(workspace, runs.size, [&](const Box& tile, TileBudget& budget) {
    const Box voxels = Box{(runs.first + tile.first) * kRunSize, tile.size * kRunSize}.grown({}, grid.size);
    const Box nodes = likely_sources(on_host.map, grid.cropped(voxels));
    if (!budget.take(account_array, tile) || !budget.take(inverse.field, voxels)) return false;
    // If the field strays far from its affine fit, smaller tiles need no fewer nodes. They are left undone.
    if (!budget.take(field, nodes)) return count(tile.size) <= 256;
    const StagedBox in = StagedBox::uploaded(executor, field, nodes);
    const StagedBox out(executor, inverse.field, voxels), out_accounts(executor, account_array, tile);
    InvertRuns stage = on_host;
    stage.map.vectors = in.window<const Float3>();
    stage.first_run = tile.first;
    if (!executor.shares_host_memory()) stage.most_looks = std::int64_t{16} * InvertRuns::kRun;
    stage.out = out.window<Float3>();
    stage.accounts = out_accounts.window<RunAccount>();
    executor.run(tile.size, stage, InvertRuns::kRun * 10);
    out.download();
    out_accounts.download();
    return true;
  });

  // The same search with all the nodes and all the time that it needs.
  for_each_row(runs.size, [&](Int3 run) {
    for (; run.x < runs.size.x; ++run.x) {
      if (on_host.accounts(run).is_done == 0) on_host(run);
    }
  });
  for (const RunAccount& account : accounts) {
    inverse.residual.add(account.residual);
    inverse.unsolved += account.unsolved;
  }
}

Inverse invert_field(const Workspace& workspace, const Volume& field, const Grid& grid) {
  // The accounts of a whole volume would add a twentieth to the memory.
  constexpr std::int64_t kMostVoxels = 12'000'000;
  const int slabs = int(clamped<std::int64_t>(divide_up(grid.voxels(), kMostVoxels), 1, lesser(grid.size.z, 8)));
  Inverse inverse{Volume::field(grid), {}};
  const FieldMap map(field);
  for (int slab = 0; slab < slabs; ++slab)
    invert_slices(workspace, field, map, {grid.size.z * slab / slabs, grid.size.z * (slab + 1) / slabs}, inverse);
  return inverse;
}

Inverse invert_by_points(const Transform& transform, const Grid& grid) {
  const PointMap map(transform);
  Volume field = Volume::field(grid);
  std::atomic<std::int64_t> unsolved = 0;
  const std::vector<Tally> residual = tally_rows(grid.size, 1, [&](Int3 at, std::span<Tally> tallies) {
    for (; at.x < grid.size.x; ++at.x) {
      const Double3 target = grid.physical_from_index(at.as<double>());
      const MappedPoint source = map.backward(target), back = map.forward(source.place);
      field.as<Float3>()[offset_of(at, grid.size)] = (source.place - target).as<float>();
      if (back.inside) tallies[0].add(length(back.place - target));
      if (back.inside && !source.inside) ++unsolved;
    }
  });
  return {std::move(field), residual[0], unsolved};
}

}  // namespace

Inverse invert(const Workspace& workspace, const Transform& transform, const Grid& grid) {
  if (transform.has_formula()) return invert_by_points(transform, grid);
  return invert_field(workspace, *as_one_field(workspace, transform, grid), grid);
}

}  // namespace volmatch
