#include "core/registration/blocks/cost_volume.h"

#include "core/compute/filters.h"
#include "core/registration/blocks/cost_volume_stages.h"
#include "core/registration/prepare/descriptor_stages.h"

namespace volmatch {

CostVolume::CostVolume(const ImagePair& pair, TermSpan guides, const BlockLevel& block, const Deformation& deformation)
    : pair_(pair),
      block_(block),
      candidates_(block.windows.search),
      // A cell is two steps wide, and each pass adds a cell on both sides.
      widenings_(block.windows.patch / 4) {
  std::vector<float> planes;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Int3 candidate : candidates_.by_rank) planes.push_back(float(candidate[axis]));
  }
  table_ = Floats::uploaded(pair.device(), planes.data(), {int(candidates_.by_rank.size()), 1, 1}, 3);
  const int pooling = clamped(block.level - pair.fixed.first_level_within(pair.tuning.most_described_voxels), 1,
                              pair.tuning.most_pooling);
  const auto describe = [&](const ImagePair& channel) {
    described_.push_back({channel.fixed.descriptors(block.level - pooling, pooling),
                          channel.describe_moving(deformation, block.level - pooling, pooling)});
  };
  describe(pair.first_channel());
  for (const ImagePair& channel : pair.further) describe(channel);

  Terms pulling;
  for (const std::shared_ptr<const Term>& guide : guides) {
    std::optional<DescribedPair> own = guide->describe(pair, deformation, block.level);
    own ? described_.push_back(std::move(*own)) : pulling.push_back(guide);
  }
  if (pulling.empty()) return;
  TilePass(pair, block.level, {.halo = 4, .granule = 2, .bytes_per_voxel = 16, .slack = 1}, deformation)
      .run(deformation, [&](PairTile& tile) {
        pair.tiler().keep_core(anchors_, nodes(), TileEnergy(pulling, tile, {}).linearise(), tile.coarser(1));
      });
}

Costs CostVolume::cell_costs(const DescribedPair& described, const Box& box) const {
  Executor& executor = pair_.device();
  const Int3 border = block_.windows.search / 2;
  const auto interleave = [&](const Descriptors& whole, Int3 margin) {
    // From an even voxel, so that an odd size stays odd.
    const Box read = Box{box.first * 2, box.size * 2}.grown(halved(margin) * 2, whole.size());
    return make_image<InterleaveDescriptors, ByteVoxel>(executor, (box.size + margin) * 2, 1,
                                                        pair_.tiler().fetch(whole, read),
                                                        read.first - box.first * 2 + margin, DescriptorsIn{});
  };
  const Image<ByteVoxel> fixed = interleave(described.fixed, {}), moving = interleave(described.moving, border);

  std::vector<int> offsets;
  for (const Int3 candidate : candidates_.by_rank) offsets.push_back(int(offset_of(candidate + border, moving.size())));
  const auto table = Image<int>::uploaded(executor, offsets);
  const Int3 size{int(offsets.size()), box.size.x, box.size.y * box.size.z};
  Costs costs = make_image<CellCosts, std::uint16_t>(executor, size, 1, fixed, moving, table.data());
  executor.run({size.y, size.z, 1}, SettleUnknownCosts{costs, pair_.tuning.unknown_cost}, size.x);
  return costs;
}

const Costs& CostVolume::on(const Box& box) {
  if (costs_ && box == box_) return costs_;
  costs_ = {};
  float weights = 0;
  for (const DescribedPair& described : described_) {
    Costs own = cell_costs(described, box);
    weights += described.weight;
    costs_ = !costs_ ? std::move(own)
                     : make_image<MixCosts, std::uint16_t>(pair_.device(), own.size(), 1, costs_, own,
                                                           int(256 * described.weight / weights));
  }
  box_ = box;
  for (int axis = 0; axis < 3; ++axis) {
    for (int pass = 0; pass < widenings_[axis]; ++pass)
      costs_ =
          make_image<SmoothCosts, std::uint16_t>(pair_.device(), costs_.size(), 1, costs_, box.size, Int3::unit(axis));
  }
  return costs_;
}

}  // namespace volmatch
