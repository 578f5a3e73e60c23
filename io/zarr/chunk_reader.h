// Reads the chunks of a Zarr array that a box touches.
#pragma once

#include "io/zarr/array.h"

namespace volmatch::io {

struct ZarrChunkReader {
  ZarrArray array;
  ArrayAxes axes;

  /// As StoredVolume's BoxDecoder. Only a chunk that does not exist has the fill value: one that cannot be read is
  /// refused.
  void operator()(const Box& box, const Destinations& destinations) const;
};

}  // namespace volmatch::io
