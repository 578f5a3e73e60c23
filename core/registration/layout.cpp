#include "core/registration/layout.h"

#include <fmt/format.h>

#include "core/available_memory.h"
#include "core/compute/filters.h"
#include "core/errors.h"
#include "core/geometry/tiling.h"
#include "core/registration/schedule.h"

namespace volmatch {
namespace {

// These hold on every device, so that a result does not depend on the device unless its memory is short.
constexpr std::int64_t kMostWholeVoxels = 24 << 20;
constexpr std::int64_t kMostMovingVoxels = 1 << 28;
constexpr std::int64_t kMostBytes = std::int64_t{5} << 30;
constexpr std::int64_t kMostBytesAVoxel = 72;
constexpr std::int64_t kAlwaysAllowedBytes = 512 << 20;

[[noreturn]] void refuse(std::int64_t limit) {
  throw DeviceError(
      fmt::format("too little memory: {} is not enough even for the smallest tiles; raise --memory, or "
                  "choose another --device",
                  format_bytes(limit)));
}

}  // namespace

bool Layout::tile_fits(Int3 fixed, Int3 moving) const {
  return bytes_to_refine(fixed * fine.fixed.parts, moving * fine.moving.parts) <= memory_limit;
}

Int3 Layout::choose_cores(Int3 size, const std::function<bool(Int3)>& fits) const {
  const Int3 cores = choose_tile(size, 8, fits);
  if (count(cores) == 0) refuse(memory_limit);
  return cores;
}

Layout Layout::choose(const Executor& executor, const Grid& fixed, const Grid& moving,
                      const RegistrationSettings& settings) {
  // Voxels finer than the other volume's would find nothing to match.
  const double spacing = std::max(finest_spacing(fixed), finest_spacing(moving));
  const auto sampling_at = [&](double wanted) {
    return PairSampling{Sampling::choose(fixed, wanted), Sampling::choose(moving, wanted)};
  };
  Layout layout;
  layout.fine = sampling_at(spacing);
  const std::int64_t worthwhile =
      clamped(kMostBytesAVoxel * std::max(fixed.voxels(), moving.voxels()), kAlwaysAllowedBytes, kMostBytes);
  layout.memory_limit = std::min(settings.memory_limit.value_or(executor.usable_memory()), worthwhile);

  for (;; ++layout.halvings) {
    layout.whole = sampling_at(std::ldexp(spacing, layout.halvings));
    const Int3 fixed_size = layout.whole.fixed.working(fixed).size,
               moving_size = layout.whole.moving.working(moving).size;
    if (layout.halvings > 0 && greatest(fixed_size) < 24) refuse(layout.memory_limit);
    layout.plan.working_bytes = bytes_to_register(fixed_size, moving_size, settings);
    if (count(fixed_size) <= kMostWholeVoxels && count(moving_size) <= kMostMovingVoxels &&
        layout.plan.working_bytes <= layout.memory_limit)
      break;
  }

  layout.plan.host_bytes = (settings.with_confidence ? 16 : 12) * fixed.every(settings.step).voxels();
  layout.plan.tile = fixed.size;
  if (layout.halvings == 0 || settings.model != Model::kDeformable) return layout;

  // The tiles are chosen when the pose is known. These are for a moving volume that is hardly turned.
  const Int3 size = layout.fine.fixed.shrunk(fixed).size;
  const Int3 cores = layout.choose_cores(size, [&](Int3 core) {
    const Int3 tile = lesser(core + 2 * layout.tile_margin(), size);
    return layout.tile_fits(tile, lesser(tile + 16, layout.fine.moving.shrunk(moving).size));
  });
  const Int3 nodes = halved(layout.fine.fixed.working(fixed).size);
  if (count(nodes) > std::numeric_limits<int>::max()) {
    throw InputError(
        "the fixed volume is too large: at most 2580 x 2580 x 2580 voxels can be registered; crop or bin it");
  }
  layout.plan.tile = cores * layout.fine.fixed.shrink;
  layout.plan.tiles = count(divide_up(size, cores));
  layout.plan.working_bytes = layout.memory_limit;
  // The joined nodes, their confidence, and the copies that repairing folds needs.
  layout.plan.host_bytes += (settings.with_confidence ? 36 : 32) * count(nodes) + layout.buffer_bytes();
  return layout;
}

}  // namespace volmatch
