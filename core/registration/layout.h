// The resolutions at which two volumes are registered, and the memory that takes.
#pragma once

#include "core/compute/memory_plan.h"
#include "core/registration/prepare/scan.h"
#include "core/registration/settings.h"

namespace volmatch {

struct PairSampling {
  Sampling fixed, moving;
};

/// Volumes that are too large for one piece are first registered whole, `halvings` times coarser, and then refined
/// in tiles.
struct Layout {
  PairSampling fine, whole;
  int halvings = 0;
  std::int64_t memory_limit = 0;
  MemoryPlan plan;

  /// Throws DeviceError if the memory is too little even for the smallest tiles.
  static Layout choose(const Executor& executor, const Grid& fixed, const Grid& moving,
                       const RegistrationSettings& settings);

  /// For raw voxels on their way in, and for the field on its way out.
  std::int64_t buffer_bytes() const { return lesser<std::int64_t>(memory_limit / 4, 256 << 20); }
  /// How far tiles reach past their cores, in voxels of the shrunk fixed grid. At 24 their faces still show in the
  /// precision step.
  int tile_margin() const { return memory_limit < (256 << 20) ? 12 : 32; }
  /// Whether a tile with these sizes of the shrunk grids may be refined at once.
  bool tile_fits(Int3 fixed, Int3 moving) const;
  /// The size of the tiles' cores. Throws DeviceError if none `fits`.
  Int3 choose_cores(Int3 size, const std::function<bool(Int3)>& fits) const;
};

}  // namespace volmatch
