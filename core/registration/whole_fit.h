// Fits a pair that is seen whole, from its pose to the verdict.
#pragma once

#include "core/registration/fit/fit.h"
#include "core/registration/guides/guided_start.h"
#include "core/registration/report.h"
#include "core/registration/whole_pair.h"

namespace volmatch {

/// A pair that has been fitted as a whole.
struct WholeFit {
  FoundPose pose;
  Fit fit;
  /// Set if landmarks or labels have had a say in the start.
  std::optional<GuidedStart> guided{};
  std::vector<double> label_overlaps{};

  /// What is left without the images' part of the field.
  Deformation posed(const Pyramid& fixed, const RegistrationSettings& settings) const;
};

/// Puts the channel with the best pose first, or the first whose pose is clearly right, and returns that pose. With one
/// channel it does nothing.
std::optional<FoundPose> choose_first_channel(Executor& executor, std::vector<PreparedPair>& channels,
                                              const RegistrationSettings& settings, const Progress& progress);

/// Fits the pair from the pose of its images, unless that has been `found` already. `settings` gets the term of the
/// landmarks, for the bricks too.
WholeFit fit_whole(WholePair& whole, const std::optional<FoundPose>& found, RegistrationSettings& settings,
                   const Progress& progress);

/// Of the voxels under `region`.
Verdict judge_fit(const ImagePair& pair, const RegistrationSettings& settings, const FoundPose& pose,
                  const Deformation& fitted, const Grid& region);

/// A field or a pose that the images do not support would only do harm.
Outcome supported_outcome(const ImagePair& pair, const RegistrationSettings& settings, const WholeFit& whole,
                          const Verdict& verdict);

}  // namespace volmatch
