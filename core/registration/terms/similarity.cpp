#include "core/registration/terms/similarity.h"

#include "core/compute/filters.h"
#include "core/registration/terms/similarity_stages.h"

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
  const PassShape shape{.halo = kDescriptorHalo + 2 * kOffset,
                        .granule = 2,
                        .bytes_per_voxel = kDescribingBytes,
                        .slack = 1,
                        .slabs = kDescribingSlabs};
  const ImagePair first = pair.first_channel();
  TilePass(first, level, shape, deformation).run(deformation, [&](PairTile& tile) {
    const Tile nodes = tile.coarser(1);
    const Descriptors moving = pair.moving.describe(tile.warp(), level, 1);
    tiler.keep_core(differences, fixed.size(), compare_descriptors(tiler.fetch(fixed, nodes.box), moving, kOffset),
                    nodes);
  });
  for (const ImagePair& channel : pair.further)
    differences = combine(differences, 1, compare_images(channel, deformation, level), 1);
  return differences;
}

Floats rate_confidence(const Floats& differences) {
  return make_image<RateConfidence>(differences.executor(), differences.size(), 1, differences);
}

double unsupported_share(const Floats& differences, const Tuning& tuning) {
  const std::vector<double> sums = sum_channels(make_image<MarkUnsupported>(
      differences.executor(), differences.size(), 2, differences, tuning.unsupported_confidence));
  return sums[0] > 0 ? sums[1] / sums[0] : 1;
}

}  // namespace volmatch
