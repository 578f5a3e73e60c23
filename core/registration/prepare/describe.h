// Self-similarity descriptors of images. Squared differences well below `noise_floor` count as no structure.
#pragma once

#include "core/compute/slab.h"

namespace volmatch {

using Descriptors = Image<std::uint32_t>;
using DescriptorSlab = Slab<std::uint32_t>;

/// How far a descriptor reads, rounded up to whole cells.
constexpr int kDescriptorHalo = 4;
/// The bytes a voxel that an image and its pooled descriptors take, and the slabs between them.
constexpr int kDescribingBytes = 6;
constexpr SlabShape kDescribingSlabs{.whole_bytes = 24, .wanted_bytes = 12};

/// From the patches at the nearest neighbours.
DescriptorSlab describe_sharply(const Floats& image, float noise_floor, Slices slices);
/// From those twice as far, averaged over cells of 2×2×2.
Descriptors describe_cells(const Floats& image, float noise_floor);
/// Averages cells of 2×2×2, `rounds` times.
Descriptors pool(Descriptors descriptors, int rounds);

}  // namespace volmatch
