// A pair as it is seen whole: on its working voxels, or on the overview of a large one.
#pragma once

#include "core/registration/channels.h"
#include "core/registration/fit/plan.h"

namespace volmatch {

class WholePair {
 public:
  /// The first of `channels` sets the working voxels, and is the one that the decisions rest on.
  WholePair(Executor& executor, std::vector<PreparedPair> channels, const RegistrationSettings& settings);

  const std::vector<PreparedPair>& channels() const { return channels_; }
  const Plan& plan() const { return plan_; }
  const Tiler& tiler() const { return tiler_; }
  /// With the volume that leads as the fixed one. They last until `hide_backgrounds`.
  ImagePair images(const Progress& progress = {}) const;
  /// Takes a constant background as missing if the other volume has tissue there, under the pose of `images`.
  void hide_backgrounds(const Affine& pose);
  void release_pyramids() const;

 private:
  /// With the volume that leads as the fixed one.
  PreparedPair led(const PreparedPair& pair) const {
    return plan_.is_exchanged ? PreparedPair{pair.moving, pair.fixed} : pair;
  }
  Int3 size_of(const PreparedImage& image, const Sampling& sampling) const;

  std::vector<PreparedPair> channels_;
  Plan plan_;
  const Tuning& tuning_;
  Tiler tiler_;
};

}  // namespace volmatch
