// Self-similarity descriptors of whole images. Squared differences well below `noise_floor` count as no structure.
#pragma once

#include "core/compute/image.h"

namespace volmatch {

using Descriptors = Image<std::uint32_t>;

/// How far a descriptor reads, rounded up to whole cells, and the bytes a voxel that making it takes.
constexpr int kDescriptorHalo = 4;
constexpr int kDescribingBytes = 30;

/// From the patches at the nearest neighbours.
Descriptors describe_sharply(const Floats& image, float noise_floor);
/// From those twice as far.
Descriptors describe_widely(const Floats& image, float noise_floor);
/// Averages cells of 2×2×2, `rounds` times.
Descriptors pool(Descriptors descriptors, int rounds);

}  // namespace volmatch
