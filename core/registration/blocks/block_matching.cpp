#include "core/registration/blocks/block_matching.h"

#include "core/compute/filters.h"
#include "core/registration/blocks/cost_volume.h"
#include "core/registration/blocks/cost_volume_stages.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {
namespace {

/// Each node's displacement, as (weight · steps, weight), in the store.
Floats choose_displacements(const Tiler& tiler, const BlockLevel& block, CostVolume& costs, const Tuning& tuning) {
  const Int3 nodes = costs.nodes();
  const auto shape = [&](int rounds) {
    return TileShape{costs.halo() + rounds, 1, [&](Int3 size) { return block.bytes(size); }};
  };
  Floats distinctness;
  for (const Tile& tile : tiler.tiles(nodes, shape(0))) {
    const Costs& own = costs.on(tile.box);
    const Floats rated(tiler.device(), tile.box.size);
    tiler.device().run(rated.size(), RateCosts{own, rated}, own.size().x);
    tiler.keep_core(distinctness, nodes, rated, tile);
  }

  // Each round reaches one node further. Where that halo would fill the tiles, costs are made anew for each round.
  const int rounds = tuning.coupling_rounds + 1;
  const Int3 core = tiler.core_size(nodes, shape(rounds));
  const int rounds_at_once = core == nodes || greatest(core) > rounds ? rounds : 1;
  // Weighted by itself, since an empty background must not lower the usual distinctness.
  const Floats scales = make_image<ScaleRounds>(
      tiler.device(), {rounds, 1, 1}, ScaleRounds::kChannels,
      Tiler::move_to(tiler.device(), weighted_sums(distinctness, distinctness)), tuning.least_block_weight,
      tuning.first_coupling * block.smoothness, tuning.coupling_growth);

  Floats chosen;
  for (int first = 0; first < rounds; first += rounds_at_once) {
    const Floats before = std::move(chosen);
    chosen = {};
    for (const Tile& tile : tiler.tiles(nodes, shape(rounds_at_once))) {
      const Costs& own = costs.on(tile.box);
      const Floats weights = tiler.fetch(distinctness, tile.box);
      const Floats anchors = costs.anchors() ? tiler.fetch(costs.anchors(), tile.box) : Floats();
      Floats smoothed = before ? tiler.fetch(before, tile.box) : Floats();
      for (int round = first; round < first + rounds_at_once; ++round) {
        Floats choices(tiler.device(), tile.box.size, 4);
        tiler.device().run(tile.box.size,
                           ChooseCandidate{own, costs.candidates(), weights, smoothed, scales, round, choices},
                           own.size().x);
        if (anchors) tiler.device().run(tile.box.size, AddAnchors{anchors, scales, tuning.anchor_weight, choices});
        smoothed = smooth(std::move(choices), 1);
      }
      tiler.keep_core(chosen, nodes, smoothed, tile);
    }
  }
  return chosen;
}

void follow_best_blocks(const ImagePair& pair, TermSpan guides, const BlockLevel& block, Deformation& deformation) {
  Field& field = deformation.field;
  if (!field.nodes || field.level > block.level + 1) field = field.on_level(block.level + 1, pair.fixed);
  const Floats chosen = [&] {
    CostVolume costs(pair, guides, block, deformation);
    return choose_displacements(pair.tiler(), block, costs, pair.tuning);
  }();
  Executor& store = pair.tiler().store();
  const Field update =
      Field{make_image<MeanChoice>(store, chosen.size(), 3, chosen), block.level + 1}.on_level(field.level, pair.fixed);
  field.nodes = make_image<ComposeUpdate>(store, field.nodes.size(), 3, update.nodes, field.nodes);
}

}  // namespace

std::int64_t BlockLevel::bytes(Int3 nodes) const {
  return count(nodes) * (mixes_costs ? 6 * count(windows.search) + 100 : 4 * count(windows.search) + 64) +
         56 * count(nodes * 2 + windows.search + 1);
}

std::vector<BlockLevel> block_levels(Int3 size, const RegistrationSettings& settings) {
  const Tuning& tuning = settings.tuning;
  std::vector<BlockLevel> levels;
  const auto add = [&](int level, int radius) {
    Int3 search = searchable(settings.search.value_or(Int3::all(2 * radius + 1)), size);
    if (settings.along) search = Int3::unit(*settings.along) * (search - 1) + 1;
    levels.push_back({level,
                      {settings.patch.value_or(Int3::all(tuning.template_steps)), search},
                      settings.smoothness,
                      settings.guidance_size.further_channels + settings.guidance_size.label_maps > 0});
  };
  const auto steps_at = [&](int level) { return divide_up(greatest(size), 1 << level); };
  int top = 1;
  while (steps_at(top) > tuning.coarsest_steps) ++top;
  add(top, clamped(steps_at(top) / 5, tuning.least_top_radius, tuning.most_top_radius));
  for (int level = top - 1; level >= 1; --level) add(level, level > 1 ? tuning.middle_radius : tuning.last_radius);
  return levels;
}

void match_blocks(const ImagePair& pair, const BlockLevel& block, const std::optional<Affine>& restart,
                  Deformation& deformation, TermSpan guides) {
  follow_best_blocks(pair, guides, block, deformation);
  if (!restart) return;
  deformation.field = deformation.field.on_level(block.level + 1, pair.fixed);
  Deformation fresh{deformation.linear,
                    Field::of(deformation.linear.inverse() * *restart, block.level + 1, pair.fixed)};
  follow_best_blocks(pair, guides, block, fresh);
  const auto differences = [&](const Deformation& of) {
    const bool is_large = pair.fixed.first_level_within(pair.tuning.most_described_voxels) >= block.level;
    Floats sums = is_large ? compare_images(pair, of, block.level) : halve(compare_images(pair, of, block.level - 1));
    for (const std::shared_ptr<const Term>& guide : guides) {
      const std::optional<DescribedPair> own = guide->describe(pair, of, block.level + 1);
      if (!own) continue;
      // A guide's mismatch counts wherever it is, and not only at edges, where it differs from that further apart.
      const Floats mismatch = compare_descriptors(own->fixed, own->moving, 0);
      clear_channel(mismatch, 1);
      sums = combine(sums, 1, mismatch, own->weight);
    }
    return smooth(std::move(sums), pair.tuning.fusion_smoothing);
  };
  Floats& nodes = deformation.field.nodes;
  nodes = make_image<TakeBetterField>(nodes.executor(), nodes.size(), 3, nodes, differences(deformation),
                                      fresh.field.nodes, differences(fresh), pair.tuning.fusion_margin);
}

}  // namespace volmatch
