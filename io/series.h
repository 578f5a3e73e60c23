// An image with several frames, several channels or both.
#pragma once

#include <vector>

#include "core/volume.h"

namespace volmatch::io {

struct SeriesShape {
  int frames = 1;
  int channels = 1;
  /// From one frame to the next, or 0 if that is not known.
  double frame_seconds = 0;

  int volumes() const { return frames * channels; }
  int index_of(int frame, int channel) const { return frame * channels + channel; }
};

struct Series {
  SeriesShape shape;
  /// Each has one component, and all have one grid and type. A frame's channels follow each other.
  std::vector<Volume> volumes{};

  Volume& at(int frame, int channel = 0) { return volumes[shape.index_of(frame, channel)]; }
  const Volume& at(int frame, int channel = 0) const { return volumes[shape.index_of(frame, channel)]; }
};

}  // namespace volmatch::io
