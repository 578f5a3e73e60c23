#include "core/registration/refine/data_terms.h"

#include "core/compute/filters.h"
#include "core/registration/refine/data_term_stages.h"

namespace volmatch {

Floats cell_moments(const Floats& fixed, const Floats& warped) {
  return make_image<CellMoments>(fixed.executor(), halved(fixed.size()), CellMoments::kChannels, fixed, warped);
}

Floats fit_gains(const ImagePair& pair, int level, const Floats& windows, Int3 cells, const WideModel& wide) {
  const float floor = pair.tuning.intensity_noise_floor;
  const IntensityModel model{floor * pair.fixed.contrast(level), floor * pair.moving.contrast(level),
                             pair.tuning.least_mismatch};
  // Unlike contrasts have no use for wide windows.
  const Floats wider = wide.likeness > 0 ? redouble(smooth(halve(windows), 1), windows.size()) : windows.shared();
  Floats gains(windows.executor(), cells, 3);
  windows.executor().run(pairs_of(cells), FitGains{windows, wider, model, wide, gains});
  return gains;
}

Floats intensity_term(const Floats& fixed, const Floats& warped, const Floats& gains, float weight) {
  return make_image<IntensityTerm>(gains.executor(), gains.size(), NormalEquations::kChannels, fixed, warped, gains,
                                   weight);
}

Floats add_descriptor_term(const Floats& equations, const Descriptors& fixed, const Descriptors& warped,
                           const Tuning& tuning) {
  return make_image<DescriptorTerm>(equations.executor(), equations.size(), NormalEquations::kChannels, fixed, warped,
                                    tuning.descriptor_weight, tuning.small_residual, equations);
}

Linearisation linearise(const ImagePair& pair, PairTile& tile) {
  const Tuning& tuning = pair.tuning;
  const Floats fixed = tile.fixed(), warped = tile.warp();
  const Descriptors of_fixed = tile.describe_fixed(fixed), of_warped = pair.moving.describe(warped, tile.level(), 0);
  Floats windows = halve(cell_moments(fixed, warped));
  const Floats equations = intensity_term(
      fixed, warped, fit_gains(pair, tile.level(), windows, halved(fixed.size()), {}), tuning.intensity_weight);
  return {add_descriptor_term(equations, of_fixed, of_warped, tuning), std::move(windows)};
}

}  // namespace volmatch
