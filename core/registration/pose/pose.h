// Finds the pose: the start, unless another is clearly better.
#pragma once

#include "core/registration/motion/motion_model.h"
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
  /// Whether it went as far from the start as it may.
  bool is_at_limit = false;
  /// Whether the start rests on landmarks or labels, and not on the images.
  bool is_from_guidance = false;
  /// Set if landmarks or the centres of labels agree so well with each other that they say what corresponds.
  std::optional<double> disagreement_of_guides{};
};

/// How far a turn is from the slight ones by which subjects usually differ: from 0 toward 1.
double turn_share(double degrees);

/// With `settings.initial`, the pose is looked for only around the start.
FoundPose find_pose(const ImagePair& pair, const MotionModel& motion, const RegistrationSettings& settings);

}  // namespace volmatch
