// A pair as it is seen whole: on its working voxels, or on the overview of a large one.
#pragma once

#include "core/registration/fit/plan.h"
#include "core/registration/prepare/prepared_image.h"

namespace volmatch {

/// Takes the first look at both volumes, side by side. Returns whether both have something to match.
bool scan_both(Executor& executor, PreparedImage& fixed, PreparedImage& moving, const RegistrationSettings& settings);

class WholePair {
 public:
  /// Both volumes have been scanned.
  WholePair(Executor& executor, PreparedImage& fixed, PreparedImage& moving, const RegistrationSettings& settings);

  const Plan& plan() const { return plan_; }
  const Tiler& tiler() const { return tiler_; }
  /// With the volume that leads as the fixed one. They last until `hide_backgrounds`.
  ImagePair images(const Progress& progress = {}) const;
  /// Takes a constant background as missing if the other volume has tissue there, under the pose of `images`.
  void hide_backgrounds(const Affine& pose);

 private:
  Int3 size_of(const PreparedImage& image, const Sampling& sampling) const;

  Plan plan_;
  PreparedImage &first_, &second_;
  const Tuning& tuning_;
  Tiler tiler_;
};

}  // namespace volmatch
