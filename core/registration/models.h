// The steps that lead from a pose to a linear map or to a field.
#pragma once

#include "core/registration/decisions.h"
#include "core/registration/pose/pose.h"
#include "core/registration/precision/precision.h"

namespace volmatch {

struct Fit {
  Deformation deformation;
  std::optional<Precision> precision{};
};

/// For a translation, a rigid or an affine map.
Affine fit_linear_model(const ImagePair& pair, const RegistrationSettings& settings, const Affine& pose,
                        Decisions& decisions);

/// `start` has the pose, and perhaps the user's field. Returns the map from `pair.fixed`, or if `is_exchanged` that
/// from `pair.moving`.
Fit fit_field(const ImagePair& pair, bool is_exchanged, const RegistrationSettings& settings, const FoundPose& pose,
              Deformation start, Decisions& decisions, const Progress& progress);

}  // namespace volmatch
