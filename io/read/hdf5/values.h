// Reads the voxels of a data set through child processes.
#pragma once

#include "io/read/array_axes.h"
#include "io/read/hdf5/volume.h"

namespace volmatch::io {

struct Hdf5Values {
  Hdf5Address address;
  ArrayAxes axes;
  PixelType type;
  /// Empty if there are no chunks.
  ArrayIndex chunk;
  /// Of a virtual data set.
  std::int64_t sources;

  /// As StoredVolume's BoxDecoder.
  void operator()(const Box& box, const Destinations& destinations) const;
};

}  // namespace volmatch::io
