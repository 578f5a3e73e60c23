#include "core/fields/staged_chain.h"

#include "core/fields/chain_stages.h"

namespace volmatch {
namespace {

Chain::Link link_of(const Transform::Link& link, const FieldVoxels& voxels) {
  return {voxels, link.field->grid.index_from_physical(), link.then, int(link.repeats_faces)};
}

Chain start_of(const Transform& transform, const Grid& grid) {
  Chain chain{transform.start() * grid.physical_from_index};
  if (transform.starts_with_field()) {
    const Grid& nodes = transform.links()[0].field->grid;
    const bool is_same = nodes.size == grid.size && nodes.physical_from_index == grid.physical_from_index;
    chain.start = is_same ? Chain::Start::kOnNodes : Chain::Start::kBetweenNodes;
  }
  return chain;
}

}  // namespace

StagedChain::StagedChain(Executor& executor, const Transform& transform, const Grid& grid, const Box& tile)
    : executor_(executor), transform_(transform), grid_(grid), tile_(tile) {}

bool StagedChain::load(TileBudget& budget, std::int64_t other_bytes) {
  const std::size_t own_bytes =
      sizeof(Chain::Link) * transform_.links().size() + sizeof(IndexRange) * tile_.size.x * tile_.size.z;
  if (!budget.take(std::int64_t(own_bytes))) return false;
  TileBudget trial = budget;
  bool fit_whole = trial.take(other_bytes);
  for (const Transform::Link& link : transform_.links())
    fit_whole = trial.take(*link.field, {{}, link.field->grid.size});
  for (const Transform::Link& link : transform_.links()) {
    const HostArray field = *link.field;
    const Box box = fit_whole || executor_.shares_host_memory() ? field.all() : reach(link.field->grid);
    if (!budget.take(field, box)) return false;
    fields_.push_back(StagedBox::uploaded(executor_, field, box));
  }
  return true;
}

Chain StagedChain::chain(const Affine& last) {
  Chain chain = start_of(transform_, grid_);
  std::vector<Chain::Link> links;
  for (const StagedBox& field : fields_)
    links.push_back(link_of(transform_.links()[links.size()], field.window<const Float3>()));
  Affine& end = links.empty() ? chain.point_from_voxel : links.back().next_from_moved;
  end = last * end;
  links_ = {};
  if (!links.empty()) links_ = Image<Chain::Link>::uploaded(executor_, links);
  chain.links = links_.data();
  chain.length = int(links.size());
  return chain;
}

Box StagedChain::reach(const Grid& target) {
  const Image<IndexRange> columns(executor_, {tile_.size.x, 1, tile_.size.z});
  executor_.run(columns.size(), FindReach{chain(target.index_from_physical()), tile_, target.size, columns},
                tile_.size.y * (1.0 + double(fields_.size())));
  IndexRange range;
  for (const IndexRange& column : columns.download()) range = range.joined(column);
  // A cubic spline reads two voxels each way, and rounding may move a place to the next voxel.
  return Box{range.low, range.high - range.low + 1}.grown(Int3::all(3), target.size);
}

}  // namespace volmatch
