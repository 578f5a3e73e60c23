// How well two images agree: how much less their descriptors differ as they lie than a few voxels apart.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// Two channels: the differences as they lie, and `offset` voxels apart.
Floats compare_descriptors(const Descriptors& fixed, const Descriptors& moving, int offset);

struct Agreement {
  double aligned = 0, apart = 0;

  static Agreement of(const Floats& differences);
  /// Grows with the overlap too.
  double gain() const { return apart - aligned; }
  /// About 0 for unrelated images, 1 for equal ones.
  double similarity() const { return apart > 0 ? gain() / apart : 0; }
};

/// The differences of the images of `level`, on the nodes above it, in the store. They are summed over the channels.
Floats compare_images(const ImagePair& pair, const Deformation& deformation, int level);

inline Agreement measure_agreement(const ImagePair& pair, const Deformation& deformation, int level) {
  return Agreement::of(compare_images(pair, deformation, level));
}

/// From 0 to 1, from smoothed differences.
Floats rate_confidence(const Floats& differences);
/// The share of the structure in the overlap where the confidence is near 0.
double unsupported_share(const Floats& differences, const Tuning& tuning);

}  // namespace volmatch
