// Medians of a large image, from enough of its voxels.
#pragma once

#include "core/compute/image.h"

namespace volmatch {

/// The values at up to 16³ evenly spaced voxels, one channel after the other.
std::vector<float> sample_lattice(const Floats& image);

struct WeightedValue {
  float value;
  float weight = 1;
};

/// The least of the magnitudes up to which `share` of the weight lies. There must be some.
float quantile(std::vector<WeightedValue> values, double share);

}  // namespace volmatch
