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

/// The maps from which the middle levels of block matching, and the last, search a second time.
struct Rests {
  std::optional<Affine> middle{}, last{};

  static Rests of(const FoundPose& pose, const RegistrationSettings& settings);
  const std::optional<Affine>& at(int level) const { return level > 1 ? middle : last; }
};

/// For a translation, a rigid or an affine map.
Affine fit_linear_model(const ImagePair& pair, const RegistrationSettings& settings, const Affine& pose,
                        Decisions& decisions);

/// `start` has the pose, and perhaps the user's field. Returns the map from `pair.fixed`, or if `is_exchanged` that
/// from `pair.moving`.
Fit fit_field(const ImagePair& pair, bool is_exchanged, const RegistrationSettings& settings, const FoundPose& pose,
              Deformation start, Decisions& decisions, const Progress& progress);

/// Its steps after block matching. If `is_settled`, the stiffness is that of `decisions`, and the precision step is
/// left out unless they have it.
Fit refine_matches(const ImagePair& pair, bool is_exchanged, float smoothness, Deformation deformation, bool is_settled,
                   Decisions& decisions, const Progress& progress);

}  // namespace volmatch
