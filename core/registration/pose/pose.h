// Finds the pose: the start, unless another is clearly better.
#pragma once

#include "core/registration/settings.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

struct FoundPose {
  Affine linear{};
  bool searched_widely = false;
  double turn_degrees = 0;  ///< From the start.
  /// Its score, and that of the start.
  double score = 0, start_score = 0;
  /// From the wide search: what chance reached in other poses, and the best of any mirror image.
  double runner_up = 0, mirrored = 0;
  /// The score, less what the pose must gain to be worth leaving the start for.
  double merit = 0;
};

/// How far a turn is from the slight ones by which subjects usually differ: from 0 toward 1.
double turn_share(double degrees);

/// The start is `settings.initial`, around which alone the pose is then looked for, or else the headers' pose.
FoundPose find_pose(const ImagePair& pair, const RegistrationSettings& settings);

/// Whether `pose` keeps to `settings.max_shift` over the fixed grid.
bool is_within_max_shift(const Affine& pose, const Grid& fixed, const RegistrationSettings& settings);

}  // namespace volmatch
