// The steps that lead from a pose to a linear map or to a field.
#pragma once

#include "core/registration/decisions.h"
#include "core/registration/pose/pose.h"

namespace volmatch {

/// For a translation, a rigid or an affine map.
Affine fit_linear_model(const ImagePair& pair, const RegistrationSettings& settings, const Affine& pose,
                        Decisions& decisions);

/// `start` has the pose, and perhaps the user's field. Returns the field on level 1.
Deformation fit_field(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                      Deformation start, Decisions& decisions, const Progress& progress);

}  // namespace volmatch
