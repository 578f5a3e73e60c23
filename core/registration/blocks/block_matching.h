// Finds large motion: dense SAD block matching on pooled descriptors, regularised over the cost volume by coupled
// convex optimisation (Heinrich et al., WBIR 2014).
#pragma once

#include "core/registration/prepare/image_pair.h"

namespace volmatch {

constexpr int kMostBlockCandidates = 4096;

/// `search`, less the axes along which working images of `size` are too thin to show motion.
inline Int3 searchable(Int3 search, Int3 size) {
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < 4) search[axis] = 1;
  }
  return search;
}

struct BlockLevel {
  int level;  ///< The pyramid level whose voxels are the search's steps.
  Windows windows;
  float smoothness;
};

/// Leaves the field on the level above `block.level`.
void match_blocks(const ImagePair& pair, const BlockLevel& block, Deformation& deformation);

}  // namespace volmatch
