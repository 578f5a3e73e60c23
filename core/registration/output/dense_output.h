// Spreads the nodes over the voxels that are written.
#pragma once

#include "core/registration/output/field_statistics.h"
#include "core/registration/warp/deformation.h"

namespace volmatch {

/// A deformation whose nodes lie on any grid.
struct NodeField {
  Affine linear;
  Grid grid;
  Floats nodes;  ///< In the store.
  Int3 held{};   ///< So many first layers of nodes along each axis are written already, so no repair moves them.
  /// If set, a repair moves nodes only along this axis.
  std::optional<int> along{};
};

/// Gives `sink`, which may be null, the field on the core of `part`, which is a tile of `grid`. Where its Jacobian
/// determinant would not be positive, the nodes around that place are repaired first. Differences reach into the halo.
FieldStatistics write_unfolded_field(const Tiler& tiler, NodeField& field, const Grid& grid, const Tile& part,
                                     VolumeSink* sink, const Tuning& tuning);

/// Without a repair: it gives nothing if the field folds, and then `sink` may have got only some of it.
std::optional<FieldStatistics> write_field_if_sound(const Tiler& tiler, const NodeField& field, const Grid& grid,
                                                    const Tile& part, VolumeSink* sink);

/// Up to three values a node, on a box of `grid`.
void write_node_values(const Tiler& tiler, const Floats& values, const Grid& nodes, const Grid& grid, const Box& part,
                       VolumeSink& sink);

}  // namespace volmatch
