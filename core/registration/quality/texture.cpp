#include "core/registration/quality/texture.h"

#include "core/compute/filters.h"
#include "core/geometry/reach.h"
#include "core/registration/pose/feature_image.h"
#include "core/registration/pose/orientation_stages.h"

namespace volmatch {

TextureWitness::TextureWitness(const ImagePair& pair, int level, const Grid& region)
    : pair_(pair),
      level_(level),
      cells_(box_under(region, pair.fixed.grid(level + 1))),
      fixed_(features_of(pair.fixed.whole(level), pair.fixed)) {}

Floats TextureWitness::features_of(const Floats& stored, const Pyramid& pyramid) const {
  const Grid grid = pair_.fixed.grid(level_);
  Executor& executor = pair_.tiler().place_for(kFeatureBytes * grid.voxels());
  return Tiler::crop_to(executor,
                        orientation_features(Tiler::move_to(executor, stored), grid, true, pyramid.air(),
                                             pair_.tuning.outline_coherence, pair_.tuning),
                        cells_);
}

Testimony TextureWitness::measure(const Deformation& deformation, int coarser) const {
  Deformation smoothed{deformation.linear};
  if (deformation.field.nodes) {
    smoothed.field = deformation.field.on_level(level_ + coarser, pair_.fixed);
    smoothed.field.nodes = smooth(smoothed.field.nodes, 1);
  }
  // Fibres, layers and a single slice look like outlines throughout, and then all places count alike.
  constexpr float kLeastWeight = 1e-4F;
  const Floats moving = features_of(pair_.warp(smoothed, level_), pair_.moving);
  const std::vector<double> sums =
      sum_channels(make_image<CorrelateFeatures>(fixed_.executor(), fixed_.size(), 10, fixed_, moving, kLeastWeight));
  const auto agreement = [](const double* own) {
    if (!(own[4] > 0)) return TextureAgreement{};
    const double correlation = clamped(own[0] / std::sqrt(own[1] * own[2]), -0.999, 0.999);
    return TextureAgreement{correlation, std::atanh(correlation) * own[3] / std::sqrt(own[4])};
  };
  return {agreement(sums.data()), agreement(sums.data() + 5)};
}

}  // namespace volmatch
