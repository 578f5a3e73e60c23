// The main command's work: from two volumes in host memory to a field in host memory.
#pragma once

#include "core/compute/memory_plan.h"
#include "core/registration/output/output_stages.h"
#include "core/registration/quality/verdict.h"
#include "core/registration/settings.h"
#include "core/volume.h"

namespace volmatch {

/// All grids have the same unit.
struct RegistrationInputs {
  Volume fixed, moving;
  std::optional<Volume> fixed_mask{}, moving_mask{};
};

struct Registration {
  Volume field;
  std::optional<Volume> confidence;
  /// The rigid or affine part, which `field` includes.
  Affine linear;
  Verdict verdict;
  FieldStatistics statistics;
  std::int64_t tiles = 1;
  Int3 tile;  ///< The size of their cores, in voxels of the fixed volume.
};

/// Throws DeviceError if the executor's memory is too little even for tiles.
MemoryPlan plan_registration(const Executor& executor, const Grid& fixed, const Grid& moving,
                             const RegistrationSettings& settings);

Registration register_volumes(Executor& executor, const RegistrationInputs& inputs,
                              const RegistrationSettings& settings, const Progress& progress = {});

}  // namespace volmatch
