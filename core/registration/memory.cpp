#include "core/registration/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "core/compute/filters.h"
#include "core/errors.h"
#include "core/registration/blocks/block_matching.h"
#include "core/registration/detail/detail.h"
#include "core/registration/layout.h"
#include "core/registration/output/thinned_output.h"
#include "core/registration/pose/feature_image.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/refinement.h"
#include "core/registration/region.h"

namespace volmatch {
namespace {

constexpr std::int64_t kPoseBytes = 2 << 20;
/// For the boxes on their way from a source or to a sink.
constexpr std::int64_t kTransitBytes = 256 << 20;
/// There, float coordinates still resolve a thousandth of a voxel, and the overview's errors are within a brick's
/// reach.
constexpr int kMostCubeSide = 8192;

/// Coarser levels, descriptors, fields, and the precision step's spline, equations and fits. Bytes a node, as measured.
/// With one tile, fewer of them are there while that is at its largest.
std::int64_t derived_bytes(Int3 fixed, Int3 moving, bool is_tiled, const RegistrationSettings& settings) {
  const GuidanceSize& guidance = settings.guidance_size;
  // A further channel has its own images, descriptors and spline. A label map has its numbers, and descriptors or rims.
  const std::int64_t of_guidance = (count(fixed) + count(moving)) * guidance.further_channels * (is_tiled ? 14 : 8) +
                                   greater(count(fixed), count(moving)) * guidance.label_maps * 12;
  return of_guidance + (is_tiled ? 116 : 64) * count(halved(fixed)) + (is_tiled ? 37 : 5) * count(halved(moving)) +
         (detail_level(fixed, settings.tuning) == 0 ? 12 * count(fixed) : 0);
}

/// If `is_streamed`, the sources are not held, and so the working images are.
MemoryPlan plan_whole(Executor& executor, Int3 fixed, Int3 moving, bool is_streamed,
                      const RegistrationSettings& settings) {
  const Tiler tiler = tiler_for(executor, fixed, moving, settings);
  // The pose is not known yet, and under this one a tile reaches as far into the moving image as under any turn.
  const Double3 diagonal = Double3::all(1 / std::numbers::sqrt3);
  const auto tiles_of = [&](const PassShape& shape, const Mat3<double>& pose) {
    return tiler.tiles(fixed, shape.with_channels(settings.guidance_size.further_channels).for_pose(pose, moving));
  };
  const PassShape refinement = refinement_shape(settings.tuning);
  for (const PassShape& shape : {kPrecisionShape, kDetailShape, refinement})
    tiles_of(shape, {diagonal, diagonal, diagonal});
  const std::vector<Tile> tiles = tiles_of(refinement, {});
  const std::int64_t images = is_streamed ? 4 * (count(fixed) + count(moving)) : 0;
  return {tiler.working_bytes(), tiler.stores_on_device() ? 0 : images + derived_bytes(fixed, moving, true, settings),
          tiles.front().core.size, std::ssize(tiles)};
}

Int3 largest(const std::vector<Tile>& bricks) {
  return std::ranges::max(bricks, {}, [](const Tile& tile) { return count(tile.box.size); }).box.size;
}

MemoryPlan plan_brick(Executor& executor, Int3 brick, Int3 moving, bool is_streamed,
                      const RegistrationSettings& settings) {
  return plan_whole(executor, brick, lesser(brick + 2 * settings.bricks.margin, moving), is_streamed, settings);
}

/// With room for a brick that the pose has turned.
bool takes_two(const Executor& executor, const MemoryPlan& brick, const RegistrationSettings& settings) {
  return !executor.shares_host_memory() && 3 * brick.working_bytes <= memory_limit(executor, settings);
}

/// Two rows of bricks of each volume, at four bytes a voxel.
std::int64_t bytes_read_ahead(const Executor& executor, const Grid& fixed, Int3 brick,
                              const RegistrationSettings& settings) {
  const Int3 row = lesser(fixed.size, Int3{fixed.size.x, brick.y, brick.z} + 2 * settings.bricks.margin);
  return executor.shares_host_memory() ? 0 : 4 * lesser(4 * count(row), settings.bricks.most_bytes_ahead);
}

/// What waits for later bricks: two ramps of nodes over a cross-section, and over the side of a row of bricks. A field
/// with a step, or on thick slices, also keeps some layers of its voxels.
std::int64_t seam_bytes(const Grid& fixed, const Grid& working, Int3 brick, const RegistrationSettings& settings) {
  const int channels =
      3 + int(settings.with_confidence) + int(settings.with_uncertainty) + 3 * int(settings.with_uncertainty_axes);
  const int longest = greatest(working.size), layers = 12 * (ThinnedOutput::kLag + 1);
  const int voxel_bytes = 2 * settings.bricks.ramp * channels +
                          (settings.step > 1 ? layers / settings.step / settings.step : 0) +
                          (are_thick(fixed, working.scaled(Double3::all(2))) ? layers : 0);
  return (working.voxels() / longest + std::int64_t{2} * longest * greatest(brick)) * voxel_bytes;
}

}  // namespace

Tiler tiler_for(Executor& executor, Int3 fixed, Int3 moving, const RegistrationSettings& settings) {
  // The moving image's spline takes two more copies of it.
  std::int64_t untiled = greater(refinement_shape(settings.tuning).bytes(fixed),
                                 kPrecisionShape.bytes_per_voxel * count(fixed) + 8 * count(moving));
  untiled *= 1 + settings.guidance_size.further_channels;
  for (const BlockLevel& block : block_levels(fixed, settings))
    untiled = greater(untiled, block.bytes(Box{{}, fixed}.coarser(block.level + 1).size));
  const auto feature_voxels = std::int64_t(
      lesser<double>(double(greater(count(fixed), count(moving))), 8.0 * settings.tuning.most_feature_cells));
  untiled = greater(untiled, lesser(kFeatureBytes * feature_voxels, Tiler::kMostTileBytes));
  untiled = greater(untiled, kDetailShape.bytes(fixed));
  const std::int64_t limit = memory_limit(executor, settings);
  const bool is_tiled = untiled > Tiler::tile_bytes_within(limit);
  const std::int64_t stored = 4 * (count(fixed) + count(moving)) + derived_bytes(fixed, moving, is_tiled, settings);
  return {executor, limit, stored, untiled + kPoseBytes};
}

bool takes_two_bricks(Executor& executor, const std::vector<Tile>& bricks, Int3 moving,
                      const RegistrationSettings& settings) {
  return takes_two(executor, plan_brick(executor, largest(bricks), moving, true, settings), settings);
}

void check_size(const Grid& grid) {
  if (grid.voxels() <= count(Int3::all(kMostCubeSide))) return;
  throw InputError(fmt::format("a volume is too large: it has {1} x {2} x {3} voxels, and at most {0} x {0} x {0} can "
                               "be registered; bin it, or give ",
                               kMostCubeSide, grid.size.x, grid.size.y, grid.size.z),
                   Setting::kRegion);
}

MemoryPlan plan_memory(Executor& executor, const Grid& whole_fixed, const Grid& whole_moving,
                       const RegistrationSettings& settings) {
  const auto [fixed, moving] = grids_read(whole_fixed, whole_moving, settings);
  check_size(fixed), check_size(moving);
  const PairSampling sampling =
      PairSampling::choose(fixed, moving, 0, settings.tuning, settings.guidance_size.magnification);
  const Int3 fixed_size = sampling.fixed.working(fixed).size, moving_size = sampling.moving.working(moving).size;
  const bool is_streamed = double(greater(fixed.voxels(), moving.voxels())) > settings.bricks.most_whole_voxels;
  if (!is_large_pair(fixed, moving, settings))
    return plan_whole(executor, fixed_size, moving_size, is_streamed, settings);
  // Only the voxels tell its level, so this is the most that it can be.
  const Int3 overview = Int3::all(int(std::ceil(std::cbrt(settings.bricks.most_overview_voxels))));
  MemoryPlan plan = plan_whole(executor, overview, overview, is_streamed, settings);
  plan.host_bytes += kTransitBytes;
  if (settings.model != Model::kDeformable) return plan;

  const std::vector<Tile> bricks = lay_bricks(fixed_size, settings.bricks);
  const Int3 brick = largest(bricks);
  const MemoryPlan each = plan_brick(executor, brick, moving_size, is_streamed, settings);
  const int at_once = takes_two(executor, each, settings) ? 2 : 1;
  return {greater(plan.working_bytes, each.working_bytes) + (at_once - 1) * each.working_bytes,
          greater(plan.host_bytes, at_once * (each.host_bytes + kTransitBytes)) +
              (is_streamed ? bytes_read_ahead(executor, fixed, brick, settings) : 0) + 12 * count(halved(overview)) +
              seam_bytes(fixed, sampling.fixed.working(fixed), brick, settings),
          bricks.front().core.size, std::ssize(bricks)};
}

}  // namespace volmatch
