// Where landmarks and labels make a fit start, and which landmarks it then follows.
#pragma once

#include "core/registration/guides/label_term.h"
#include "core/registration/pose/pose.h"
#include "core/registration/refine/problem.h"

namespace volmatch {

/// Adds what the guidance says before any image is looked at: its size and the magnification. The start becomes that
/// of the landmarks and labels if the volumes are magnified, or if `needs_start` is set.
RegistrationSettings with_guidance_applied(RegistrationSettings settings, const Grid& fixed, const Grid& moving,
                                           bool needs_start);

class GuidedStart {
 public:
  /// `pose` is what the images alone have given. It becomes that of the points if that is clearly the better one.
  /// `fixed` and `moving` are the grids of the whole volumes.
  GuidedStart(const ImagePair& pair, const Grid& fixed, const Grid& moving, const RegistrationSettings& settings,
              const MotionModel& motion, FoundPose& pose);

  /// The places in the list of the landmarks that neither the others nor the images bear out.
  const std::vector<std::size_t>& doubted() const { return doubted_; }
  /// For the other landmarks. Null if there are none.
  std::shared_ptr<const Term> landmark_term() const;
  /// Adds a smooth field that takes the points near each other.
  void bend(const Pyramid& fixed, Deformation& start) const;

 private:
  void doubt_landmarks(const ImagePair& pair, std::span<const PointMatch> landmarks, const Affine& pose);

  std::vector<std::size_t> doubted_;
  /// The trusted landmarks, and those with the centres of the structures.
  std::vector<PointMatch> trusted_, points_;
};

/// Whether the images agree far better under a bent start than under its pose alone.
bool outdoes_its_pose(const ImagePair& pair, const Deformation& bent);

/// Adds the labels of the settings' guidance to the problem, and returns their term. It is null if there are none.
std::shared_ptr<const LabelTerm> add_labels(Problem& problem, const RegistrationSettings& settings);

}  // namespace volmatch
