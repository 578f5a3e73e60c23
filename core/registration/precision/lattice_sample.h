// Enough of a large image for a median.
#pragma once

#include "core/compute/image.h"
#include "core/registration/precision/comparison_stages.h"

namespace volmatch {

/// The values at up to 16³ evenly spaced voxels, one channel after the other.
inline std::vector<float> sample_lattice(const Floats& image) {
  const Floats sample(image.executor(), lesser(image.size(), Int3::all(16)), image.channels());
  image.executor().run(sample.all_slices(), SampleLattice{image, sample});
  return sample.download();
}

}  // namespace volmatch
