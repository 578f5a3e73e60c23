#include "core/registration/refine/data_terms.h"

#include "core/compute/filters.h"
#include "core/registration/refine/data_term_stages.h"

namespace volmatch {

IntensityModel intensity_model(const ImagePair& pair, int level) {
  const float floor = pair.tuning.intensity_noise_floor;
  return {floor * pair.fixed.contrast(level), floor * pair.moving.contrast(level), pair.tuning.least_mismatch};
}

Floats cell_moments(const Floats& fixed, const Floats& warped) {
  return make_image<CellMoments>(fixed.executor(), halved(fixed.size()), CellMoments::kChannels, fixed, warped);
}

WindowMoments::WindowMoments(const Floats& fixed, const Floats& warped, float likeness) {
  const Floats blocks = halve(cell_moments(fixed, warped));
  local = redouble(blocks, halved(fixed.size()));
  wide = likeness > 0 ? redouble(redouble(smooth(halve(blocks), 1), blocks.size()), local.size()) : local.shared();
}

Linearisation linearise(const ImagePair& pair, PairTile& tile, float likeness) {
  Executor& executor = pair.device();
  const Tuning& tuning = pair.tuning;
  const int level = tile.level();
  const Int3 nodes = halved(tile.box.size);
  const Floats fixed = tile.fixed(), warped = tile.warp();
  const Floats from_descriptors = make_image<DescriptorTerm>(
      executor, nodes, NormalEquations::kChannels, tile.describe_fixed(fixed), pair.moving.describe(warped, level, 0),
      tuning.descriptor_weight, tuning.small_residual);
  WindowMoments moments(fixed, warped, likeness);
  Floats equations = make_image<IntensityTerm>(
      executor, nodes, NormalEquations::kChannels, fixed, warped, moments.local, moments.wide,
      intensity_model(pair, level), WideModel{likeness, tuning.shading}, tuning.intensity_weight, from_descriptors);
  return {std::move(equations), std::move(moments.local)};
}

}  // namespace volmatch
