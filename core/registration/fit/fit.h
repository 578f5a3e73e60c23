// The one driver, which leads from a pose to a linear map or to a field.
#pragma once

#include "core/registration/fit/plan.h"
#include "core/registration/precision/precision.h"
#include "core/registration/refine/problem.h"
#include "core/registration/rings/rings.h"

namespace volmatch {

struct Fit {
  /// From the volume that the user gave as the fixed one.
  Deformation deformation;
  /// As it was carried out: with the block levels that ran, the start that was taken, and the stiffness.
  Plan plan{};
  /// Each is set if its step has changed the result.
  std::unique_ptr<Rings> rings{};
  std::optional<Precision> precision{};
  /// From 0 to 1: how much of the structure the detail step has followed.
  float detail_weight = 0;
};

/// `start` has the pose, and perhaps a field in the fixed frame.
Fit fit_pair(const Problem& problem, Plan plan, Deformation start, const Progress& progress = {});

/// Two subjects leave a residual that can look radial, and share no rings.
inline bool may_share_rings(const Stiffness& stiffness, const Tuning& tuning) {
  return stiffness.most >= tuning.one_subject_stiffness;
}

}  // namespace volmatch
