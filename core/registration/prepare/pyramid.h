// A working image at halving resolutions.
#pragma once

#include <deque>

#include "core/compute/image.h"
#include "core/geometry/grid.h"

namespace volmatch {

/// The grid whose voxels are 2^level of `finest`'s.
inline Grid level_grid(const Grid& finest, int level) { return finest.scaled(Double3::all(1 << level)); }

struct Level {
  Grid grid;
  Floats image;
  /// The median squared difference between neighbours, where there is any. Noise floors are multiples of it.
  float contrast = 0;
};

class Pyramid {
 public:
  Pyramid(const Grid& grid, Floats image);

  /// Levels are made when first asked for.
  const Level& operator[](int level) const;
  Grid grid(int level) const { return level_grid(levels_.front().grid, level); }
  Executor& executor() const { return levels_.front().image.executor(); }

 private:
  mutable std::deque<Level> levels_;
};

}  // namespace volmatch
