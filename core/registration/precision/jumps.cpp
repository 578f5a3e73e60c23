#include "core/registration/precision/jumps.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/precision/jump_stages.h"

namespace volmatch {

bool sharpen_jumps(const ImagePair& pair, TilePass& pass, const Comparison& comparison, Deformation& deformation,
                   const Floats& jumps) {
  const Tuning& tuning = pair.tuning;
  Executor &executor = pair.device(), &store = pair.tiler().store();
  Floats chosen, gains;
  bool has_ramps = false;
  pass.run(deformation, [&](PairTile& tile) {
    const Int3 nodes = tile.nodes.size(), first = tile.box.first / 2;
    const Floats sides = make_image<ExtendSides>(
        executor, nodes, 6, tile.nodes, smooth(make_image<MeasureSteepness>(executor, nodes, 6, tile.nodes), 1),
        tuning.jump_reach, tuning.least_jump / 2);
    Floats own = tile.nodes.shared();
    const Floats own_gains = Floats::zeros(executor, nodes);
    if (std::ranges::any_of(sum_channels(sides), [](double sum) { return sum != 0; })) {
      has_ramps = true;
      const Floats votes =
          make_image<VoteForSides>(executor, nodes, 5, tile.fixed(), tile.moving(), first, comparison.gains_for(tile),
                                   tuning.jump_noise * comparison.noise_variance(), tile.nodes, sides);
      own = make_image<ChooseSide>(executor, nodes, 3, tile.nodes, sides, votes, smooth(votes, 1), tuning.own_vote,
                                   tuning.jump_proof, own_gains);
    }
    pair.tiler().keep_core(chosen, pair.fixed.size(1), own, tile.coarser(1));
    pair.tiler().keep_core(gains, pair.fixed.size(2), halve(own_gains), tile.coarser(2));
  });
  if (!has_ramps) return sum_channels(jumps)[0] > 0;
  // A jump is a surface, and the pores in it show none.
  const Floats inner_jumps =
      make_image<MarkJumps>(store, jumps.size(), 1, smooth(std::move(gains), 4), tuning.least_jump_gain, jumps);
  if (sum_channels(inner_jumps)[0] == 0) {
    clear_channel(jumps, 0);
    return false;
  }
  Floats& nodes = deformation.field.nodes;
  nodes = make_image<TakeSide>(store, nodes.size(), 3, nodes, chosen, jumps);
  return true;
}

}  // namespace volmatch
