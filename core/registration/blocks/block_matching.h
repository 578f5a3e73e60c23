// Finds large motion: dense SAD block matching on pooled descriptors, regularised over the cost volume by coupled
// convex optimisation (Heinrich et al., WBIR 2014).
#pragma once

#include "core/registration/settings.h"
#include "core/registration/terms/term.h"

namespace volmatch {

/// `search`, less the axes along which working images of `size` are too thin to show motion.
inline Int3 searchable(Int3 search, Int3 size) {
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < 4) search[axis] = 1;
  }
  return search;
}

struct BlockLevel {
  int level;  ///< The pyramid level whose voxels are the search's steps. Nodes lie on the one above.
  Windows windows;
  float smoothness;
  /// Whether the costs of several channels, or of labels, are mixed.
  bool mixes_costs = false;

  /// The device memory for a tile of so many nodes.
  std::int64_t bytes(Int3 nodes) const;
};

/// From coarse to fine, for a fixed working image of `size`.
std::vector<BlockLevel> block_levels(Int3 size, const RegistrationSettings& settings);

/// Leaves the field on the level above `block.level`, unless it is on a finer one already. With `restart`, a second
/// search starts from that map, and each node takes the better result.
void match_blocks(const ImagePair& pair, const BlockLevel& block, const std::optional<Affine>& restart,
                  Deformation& deformation, TermSpan guides = {});

}  // namespace volmatch
