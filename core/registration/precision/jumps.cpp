#include "core/registration/precision/jumps.h"

#include <algorithm>

#include "core/compute/filters.h"
#include "core/registration/precision/jump_stages.h"

namespace volmatch {

bool sharpen_jumps(const ImagePair& pair, TilePass& pass, const Comparison& comparison, int reach,
                   Deformation& deformation) {
  const Tuning& tuning = pair.tuning;
  Executor& executor = pair.device();
  Floats sharpened;
  bool has_ramps = false;
  pass.run(deformation, [&](PairTile& tile) {
    const Int3 nodes = tile.nodes.size(), first = tile.box.first / 2;
    const Floats sides = make_image<ExtendSides>(
        executor, nodes, 6, tile.nodes, smooth(make_image<MeasureSteepness>(executor, nodes, 6, tile.nodes), 1), reach,
        tuning.least_jump / 2);
    Floats chosen = tile.nodes.shared();
    if (std::ranges::any_of(sum_channels(sides), [](double sum) { return sum != 0; })) {
      has_ramps = true;
      const Floats votes =
          make_image<VoteForSides>(executor, nodes, 4, tile.fixed(), tile.moving(), first, comparison.gains_for(tile),
                                   tuning.jump_noise * comparison.noise_variance(), tile.nodes, sides);
      chosen = make_image<TakeSide>(executor, nodes, 3, tile.nodes, sides, votes, smooth(votes, 1), tuning.own_vote,
                                    tuning.jump_margin);
    }
    pair.tiler().keep_core(sharpened, pair.fixed.size(1), chosen, tile.coarser(1));
  });
  deformation.field.nodes = std::move(sharpened);
  return has_ramps;
}

}  // namespace volmatch
