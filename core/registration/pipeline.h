// The registration: one sequence of steps for every size, from two sources to a sink.
#pragma once

#include "core/compute/memory_plan.h"
#include "core/registration/output/field_statistics.h"
#include "core/registration/prepare/prepared_image.h"
#include "core/registration/quality/verdict.h"
#include "core/registration/settings.h"

namespace volmatch {

/// What was chosen from the data.
struct Decisions {
  /// The side of a working voxel and the length of the finest detail, in the fixed volume's unit. 0 if nothing was
  /// computed.
  double working_spacing = 0, detail = 0;
  Int3 working_size;
  int block_levels = 0;
  /// The regulariser's weight, as a share of that for two scans of one subject.
  float stiffness = 1;
  /// Whether the images differ by noise alone, and so were fitted again on their intensities.
  bool precision_fit = false;
  int spline_iterations = 0;
};

struct Report {
  /// The rigid or affine part, which the field includes.
  Affine linear{};
  Verdict verdict{};
  FieldStatistics statistics{};
  Decisions decisions;
  std::int64_t tiles = 1;  ///< Of the refinement at full resolution.
  Int3 tile;               ///< The size of their cores, in working voxels.
};

/// Any may be null.
struct Sinks {
  VolumeSink* field = nullptr;        ///< Three floats at every `step`th fixed voxel.
  VolumeSink* dense_field = nullptr;  ///< At every voxel, if `step` is above 1.
  VolumeSink* confidence = nullptr;   ///< One float, on the grid of `field`.
};

/// The most that a pair with these grids takes, without its inputs and sinks. Throws DeviceError if the executor's
/// memory is too little even for tiles.
MemoryPlan plan_pair(Executor& executor, const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// Both grids have the same unit.
Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress = {});

}  // namespace volmatch
