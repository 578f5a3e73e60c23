// Registration from voxels in host memory to a field in host memory.
#pragma once

#include <map>
#include <mutex>

#include "core/fields/transform.h"
#include "core/registration/pipeline.h"

namespace volmatch {

struct Registration : Report {
  Model model = Model::kDeformable;
  /// If the settings ask for them.
  Volume field;
  std::optional<Volume> dense_field, confidence, uncertainty, uncertainty_axes;

  /// At every voxel, if the settings ask for that or have no step.
  const Volume& finest_field() const { return dense_field ? *dense_field : field; }
  /// It borrows the finest field, unless the model is linear.
  Transform transform() const { return model == Model::kDeformable ? Transform::borrowing(finest_field()) : linear; }
};

/// What a registration may be lent beside its executor.
struct Extras {
  /// For the results that the settings do not ask to have in memory.
  Sinks sinks{};
  /// They share the bricks of a large pair.
  std::vector<Executor*> helpers{};
};

/// A fixed volume that is prepared once, for any number of moving ones. The executor, the source and the mask, which
/// may be null, must outlive it.
class Reference {
 public:
  Reference(Executor& executor, const VolumeSource& fixed, const VolumeSource* mask, const Tuning& tuning = {})
      : executor_(executor), fixed_(fixed, mask, tuning) {}

  /// `moving` has the fixed volume's unit.
  Registration match(const VolumeSource& moving, const VolumeSource* mask, const RegistrationSettings& settings,
                     const Progress& progress = {}, const Extras& extras = {});
  /// Likewise for another frame of the same series. A linear model is then first sought near the reference.
  Registration follow(const VolumeSource& frame, const VolumeSource* mask, const RegistrationSettings& settings,
                      const Progress& progress = {}, const Extras& extras = {});

 private:
  Executor& executor_;
  PreparedImage fixed_;
};

/// A fixed volume for several workers, each of which prepares it for itself. What it is given must outlive it.
class SharedReference {
 public:
  SharedReference(const Volume& fixed, const VolumeSource* mask, const Tuning& tuning = {})
      : fixed_(fixed), mask_(mask), tuning_(tuning) {}

  /// Any thread may call this.
  Reference& on(Executor& executor);

 private:
  ArraySource fixed_;
  const VolumeSource* mask_;
  Tuning tuning_;
  std::mutex mutex_;
  std::map<Executor*, Reference> references_;
};

/// A registration whose map is known already: `deformation`, which may be null, and then the report's linear part. The
/// settings ask for nothing but fields, which lie on `grid`.
Registration restate(Executor& executor, Report report, const Grid& grid, const Volume* deformation,
                     const RegistrationSettings& settings, const Extras& extras);

/// All grids have the same unit.
struct RegistrationInputs {
  Volume fixed, moving;
  std::optional<Volume> fixed_mask{}, moving_mask{};
};

Registration register_volumes(Executor& executor, const RegistrationInputs& inputs,
                              const RegistrationSettings& settings, const Progress& progress = {});

/// Roughly how long one core would take.
double core_seconds_of(const Grid& fixed, const Grid& moving, const RegistrationSettings& settings);

/// Throws DeviceError if the executor's memory is too little even for tiles.
MemoryPlan plan_registration(Executor& executor, const Grid& fixed, const Grid& moving,
                             const RegistrationSettings& settings);

}  // namespace volmatch
