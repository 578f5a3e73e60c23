// Each frame's own transform, for warping a series whose frames have moved.
#pragma once

#include "app/library/jobs/transform_input.h"
#include "volmatch/tools.h"

namespace volmatch {

class FrameMotion {
 public:
  /// Reads the headers. Throws InputError unless there is a transform for each frame of `series`, and no other.
  FrameMotion(const api::Motion& motion, const InputVolume& series, const JobOptions& options);

  std::vector<Path> files() const;
  /// From the reference to the frame that this volume of the series belongs to, in the series' unit.
  Transform read(int volume) const { return frames_[volume / channels_].read(); }

 private:
  int channels_;
  std::vector<TransformInput> frames_;
};

}  // namespace volmatch
