// The registration: one sequence of steps for every size, from two sources to a sink.
#pragma once

#include "core/compute/memory_plan.h"
#include "core/registration/decisions.h"
#include "core/registration/output/field_statistics.h"
#include "core/registration/prepare/prepared_image.h"
#include "core/registration/quality/verdict.h"
#include "core/registration/region.h"

namespace volmatch {

struct Report {
  /// The pose of a deformable registration, and else the whole result.
  Affine linear{};
  Verdict verdict{};
  FieldStatistics statistics{};
  Decisions decisions{};
  /// The uncertainty's mean over the structure, and the shortest wavelength that keeps 90% of its amplitude, in the
  /// field's unit. They are empty if the volumes did not match, and the second if there is only a linear map.
  std::optional<double> typical_uncertainty{}, resolution{};
};

/// Any may be null. Their grids come from `region_grid`.
struct Sinks {
  VolumeSink* field = nullptr;        ///< Three floats at every `step`th fixed voxel.
  VolumeSink* dense_field = nullptr;  ///< At every voxel, if `step` is above 1.
  VolumeSink* confidence = nullptr;   ///< One float, on the grid of `field`.
  VolumeSink* uncertainty = nullptr;  ///< Likewise: the predicted root-mean-square length of the error, in its unit.
};

/// The most that a pair with these grids takes, without its inputs and sinks. Throws DeviceError if the executor's
/// memory is too little even for tiles. Of a source that is not in memory, the registration also keeps what it reads if
/// that is at most `settings.bricks.most_whole_voxels`.
MemoryPlan plan_pair(Executor& executor, const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// Both grids have the same unit. The bricks of a large pair are shared out among `executor` and `helpers`, with the
/// same bytes whatever their number. Each takes the memory of `plan_pair` and has a thread, which reads the sources and
/// writes the sinks. `progress` is told on the caller's thread.
Report register_pair(Executor& executor, PreparedImage& fixed, PreparedImage& moving,
                     const RegistrationSettings& settings, const Sinks& sinks, const Progress& progress = {},
                     std::span<Executor* const> helpers = {});

}  // namespace volmatch
