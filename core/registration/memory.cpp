#include "core/registration/memory.h"

#include "core/compute/filters.h"
#include "core/errors.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/detail/detail.h"
#include "core/registration/pipeline.h"
#include "core/registration/pose/feature_image.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/refinement.h"

namespace volmatch {
namespace {

constexpr std::int64_t kPoseBytes = 2 << 20;

/// Coarser levels, descriptors, fields and the precision step's equations. Bytes a node, as measured.
std::int64_t derived_bytes(Int3 fixed, Int3 moving, const Tuning& tuning) {
  return 64 * count(halved(fixed)) + 5 * count(halved(moving)) +
         (detail_level(fixed, tuning) == 0 ? 12 * count(fixed) : 0);
}

}  // namespace

Tiler tiler_for(Executor& executor, Int3 fixed, Int3 moving, const RegistrationSettings& settings) {
  if (count(halved(fixed)) > std::numeric_limits<int>::max())
    throw InputError(
        "the fixed volume is too large: at most 2580 x 2580 x 2580 voxels can be registered; crop or bin it");
  // The moving image's spline takes two more copies of it.
  std::int64_t untiled = greater(refinement_shape(settings.tuning).bytes_per_voxel * count(halved(fixed) * 2),
                                 kPrecisionShape.bytes_per_voxel * count(fixed) + 8 * count(moving));
  for (const BlockLevel& block : block_levels(fixed, settings))
    untiled = greater(untiled, block.bytes(Box{{}, fixed}.coarser(block.level + 1).size));
  const auto feature_voxels = std::int64_t(
      lesser<double>(double(greater(count(fixed), count(moving))), 8.0 * settings.tuning.most_feature_cells));
  untiled = greater(untiled, lesser(kFeatureBytes * feature_voxels, Tiler::kMostTileBytes));
  untiled = greater(untiled, kDetailShape.bytes_per_voxel * count(halved(fixed) * 2));
  const std::int64_t stored = 4 * (count(fixed) + count(moving)) + derived_bytes(fixed, moving, settings.tuning);
  const std::int64_t limit = settings.memory_limit.value_or(executor.usable_memory());
  // An Image has fewer than 2³¹ voxels.
  const bool can_be_stored = greater(count(fixed), count(moving)) <= std::numeric_limits<int>::max();
  return {executor, limit, can_be_stored ? stored : limit, untiled + kPoseBytes};
}

MemoryPlan plan_pair(Executor& executor, const Grid& whole_fixed, const Grid& whole_moving,
                     const RegistrationSettings& settings) {
  region_grid(whole_fixed, settings);
  const Grid fixed = whole_fixed.cropped(fixed_part(whole_fixed, settings));
  const Grid moving = settings.region ? whole_moving.cropped(moving_part(fixed, whole_moving, settings)) : whole_moving;
  const PairSampling sampling = PairSampling::choose(fixed, moving, 0, settings.tuning);
  const Int3 fixed_size = sampling.fixed.working(fixed).size, moving_size = sampling.moving.working(moving).size;
  const Tiler tiler = tiler_for(executor, fixed_size, moving_size, settings);
  // Its halo is the widest, so it is the first to be refused.
  tiler.tiles(fixed_size, kPrecisionShape.for_pose({}, moving_size));
  const std::vector<Tile> tiles = tiler.tiles(fixed_size, refinement_shape(settings.tuning).for_pose({}, moving_size));
  return {tiler.working_bytes(), tiler.stores_on_device() ? 0 : derived_bytes(fixed_size, moving_size, settings.tuning),
          tiles.front().core.size, std::ssize(tiles)};
}

}  // namespace volmatch
