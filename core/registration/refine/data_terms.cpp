#include "core/registration/refine/data_terms.h"

#include "core/compute/filters.h"
#include "core/registration/refine/data_term_stages.h"

namespace volmatch {

Linearisation linearise(const ImagePair& pair, PairTile& tile) {
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  const int level = tile.level();
  const Int3 nodes = halved(tile.box.size);
  const Descriptors& fixed_descriptors = tile.fixed_descriptors();
  const Floats warped = tile.warp();
  const Floats from_descriptors = make_image<DescriptorTerm>(executor, nodes, NormalEquations::kChannels,
                                                             fixed_descriptors, pair.moving.describe(warped, level, 0),
                                                             tuning.descriptor_weight, tuning.small_residual);
  Floats moments = smooth(make_image<CellMoments>(executor, nodes, CellMoments::kChannels, tile.fixed(), warped), 2);
  Floats equations = make_image<IntensityTerm>(executor, nodes, NormalEquations::kChannels, tile.fixed(), warped,
                                               moments, tuning.intensity_noise_floor * pair.fixed.contrast(level),
                                               tuning.intensity_noise_floor * pair.moving.contrast(level),
                                               tuning.intensity_weight, tuning.least_mismatch, from_descriptors);
  return {std::move(equations), std::move(moments)};
}

}  // namespace volmatch
