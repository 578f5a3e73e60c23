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

/// What a large pair has decided for one of its bricks, which a whole pair decides for itself.
struct Given {
  std::optional<Stiffness> stiffness{};
  bool allows_precision = true;
  /// The map to the rings' frame.
  std::optional<Affine> ring_axis{};
  /// That of `survey_pair`, if block matching has made it.
  Floats survey{};
};

/// Its steps after block matching.
Fit refine_matches(const ImagePair& pair, bool is_exchanged, float smoothness, Deformation deformation,
                   const Given& given, Decisions& decisions, const Progress& progress);

/// Two subjects leave a residual that can look radial, and share no rings.
inline bool may_share_rings(const Stiffness& stiffness, const Tuning& tuning) {
  return stiffness.most >= tuning.one_subject_stiffness;
}

/// One of those, which refines a field in the midway frame again if there are rings.
std::optional<Rings> refine_without_rings(const ImagePair& pair, const Stiffness& stiffness, float smoothness,
                                          const std::optional<Affine>& known_axis, Deformation& deformation);

}  // namespace volmatch
