#include "core/registration/terms/data_terms.h"

#include <utility>

#include "core/compute/filters.h"
#include "core/registration/terms/data_term_stages.h"

namespace volmatch {

Floats cell_moments(const Floats& fixed, const Floats& warped) {
  return make_image<CellMoments>(fixed.executor(), halved(fixed.size()), CellMoments::kChannels, fixed, warped);
}

IntensityModel intensity_model(const ImagePair& pair, int level) {
  const float floor = pair.tuning.intensity_noise_floor;
  return {floor * pair.fixed.contrast(level), floor * pair.moving.contrast(level), pair.tuning.least_mismatch};
}

Floats fit_gains(const ImagePair& pair, int level, const Floats& windows, Int3 cells, const WideModel& wide) {
  // Unlike contrasts have no use for wide windows.
  const Floats wider = wide.same_modality > 0 ? upsample(smooth(halve(windows), 1), windows.size()) : windows.shared();
  Floats gains(windows.executor(), cells, 3);
  windows.executor().run(pairs_of(cells), FitGains{windows, wider, intensity_model(pair, level), wide, gains});
  return gains;
}

Floats intensity_term(const Floats& fixed, const Floats& warped, const Floats& gains, float weight) {
  return make_image<IntensityTerm>(gains.executor(), gains.size(), NormalEquations::kChannels, fixed, warped, gains,
                                   weight);
}

Floats both_terms(const ImagePair& pair, int level, TermImage& fixed, TermImage& warped, const Floats& gains) {
  const Tuning& tuning = pair.tuning;
  const Int3 size = gains.size();
  const int depth = fixed.values.size().z;
  const std::vector<Slices> slabs = kLinearisingShape.slabs.cut(size, 8);
  Floats equations(pair.device(), size, NormalEquations::kChannels);
  for (std::size_t index = 0; index < slabs.size(); ++index) {
    const auto describe = [&](const Pyramid& pyramid, TermImage& image) {
      image.descriptors.resize(slabs.size());
      DescriptorSlab& own = image.descriptors[index];
      if (!own) own = pyramid.describe_slab(image.values, level, slabs[index].finer(depth).grown(1, depth));
      return image.keeps_descriptors ? own.shared() : std::exchange(own, {});
    };
    const DescriptorSlab of_fixed = describe(pair.fixed, fixed), of_warped = describe(pair.moving, warped);
    const Slab<float> intensities =
        make_slab<IntensityTerm>(pair.device(), size, NormalEquations::kChannels, slabs[index], fixed.values,
                                 warped.values, gains, tuning.intensity_weight);
    pair.device().run(
        size, slabs[index],
        DescriptorTerm{of_fixed, of_warped, tuning.descriptor_weight, tuning.small_residual, intensities, equations});
  }
  return equations;
}

Linearisation linearise(const ImagePair& pair, PairTile& tile, bool comes_again) {
  TermImage fixed{tile.fixed(), std::move(tile.fixed_descriptors), comes_again}, warped{tile.warp()};
  Floats windows = halve(cell_moments(fixed.values, warped.values));
  Floats equations =
      both_terms(pair, tile.level(), fixed, warped, fit_gains(pair, tile.level(), windows, halved(tile.box.size), {}));
  tile.fixed_descriptors = std::move(fixed.descriptors);
  return {std::move(equations), std::move(windows)};
}

}  // namespace volmatch
