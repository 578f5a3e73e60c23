// Writes a field on a grid that is coarser than its nodes, where a sound field can fold between the voxels. Only what
// is written is repaired.
#pragma once

#include "core/registration/output/dense_output.h"

namespace volmatch {

/// Whether the voxels of `grid` lie further apart than the nodes, along any axis.
inline bool are_thick(const Grid& grid, const Grid& nodes) { return greatest(grid.spacing() / nodes.spacing()) > 1; }

class ThinnedOutput {
 public:
  /// The layers that wait for the next box, as room for a repair. One more is kept for their differences.
  static constexpr int kLag = 6;

  /// Takes a box of `grid`, after all those that lie before it along every axis. Its last few layers are kept back
  /// until their neighbours have come, so that folds are repaired across the faces. Measures what it writes.
  FieldStatistics write(const Tiler& tiler, const NodeField& field, const Grid& grid, const Box& part, VolumeSink& sink,
                        const Tuning& tuning);

 private:
  /// Of `window`, which ends with `part`, what later boxes need.
  void keep(const Floats& values, const Box& window, const Box& part, Int3 size);

  struct Piece {
    Box box;
    std::vector<float> values;
  };
  /// In host memory. Where they overlap, the later one holds.
  std::vector<Piece> kept_;
};

}  // namespace volmatch
