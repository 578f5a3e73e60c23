// How much neighbouring voxels of an image usually differ.
#pragma once

#include "core/compute/tiler.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

/// The median squared difference between neighbours, where there is any. Noise floors are multiples of it.
struct Contrast {
  float overall = 0;  ///< Faint noise in the air lowers it only so far.
  float in_subject = 0;
};

/// Gathers the contrast on one lattice over an image, whatever its tiles.
class ContrastSample {
 public:
  ContrastSample(Int3 size, float air);

  /// The points in a tile's core, which stay on its executor. Empty if there are none.
  Floats take(const Floats& image, const Tile& tile) const;
  void add(const std::vector<float>& taken) { values_.insert(values_.end(), taken.begin(), taken.end()); }
  Contrast contrast(const Tuning& tuning) noexcept;

 private:
  Int3 points_before(Int3 voxel) const { return divide_up(voxel - first_, Int3::all(stride_)); }

  float air_;
  int stride_ = 1;
  Int3 first_;
  std::vector<float> values_;  ///< Negative in air.
};

}  // namespace volmatch
