#include "core/registration/quality/similarity.h"

#include "core/compute/filters.h"
#include "core/registration/quality/similarity_stages.h"

namespace volmatch {

Floats compare_descriptors(const Descriptors& fixed, const Descriptors& moving, int offset) {
  return make_image<CompareDescriptors>(fixed.executor(), fixed.size(), 2, fixed, moving, offset);
}

Agreement Agreement::of(const Floats& differences) {
  const std::vector<double> sums = sum_channels(differences);
  return {sums[0], sums[1]};
}

Floats compare_images(const ImagePair& pair, const Deformation& deformation, int level) {
  constexpr int kOffset = 2;
  const Tiler& tiler = pair.tiler();
  const Descriptors fixed = pair.fixed.descriptors(level, 1);
  Floats differences;
  const PassShape shape{kDescriptorHalo + 2 * kOffset, 2, kDescribingBytes, 1};
  const Field& field = deformation.field;
  const Deformation fitting{deformation.linear,
                            field.nodes ? field.on_level(greater(field.level, level + 1), pair.fixed) : Field{}};
  TilePass(pair, level, shape, fitting.linear).run(fitting, [&](PairTile& tile) {
    const Tile nodes = tile.coarser(1);
    const Descriptors moving = pair.moving.describe(tile.warp(), level, 1);
    tiler.keep_core(differences, fixed.size(), compare_descriptors(tiler.fetch(fixed, nodes.box), moving, kOffset),
                    nodes);
  });
  return differences;
}

Floats rate_confidence(const Floats& differences) {
  return make_image<RateConfidence>(differences.executor(), differences.size(), 1, smooth(differences, 3));
}

}  // namespace volmatch
