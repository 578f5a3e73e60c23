// How much neighbouring voxels of an image usually differ.
#pragma once

#include "core/compute/tiler.h"
#include "core/registration/tuning.h"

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

  void add(const Floats& image, const Tile& tile);
  Contrast contrast(const Tuning& tuning) const;
  /// Of whole images in one executor, which is waited for only once.
  static std::vector<Contrast> measure(std::span<const Floats> images, float air, const Tuning& tuning);

 private:
  Int3 points_before(Int3 voxel) const { return divide_up(voxel - first_, Int3::all(stride_)); }

  float air_;
  int stride_ = 1;
  Int3 first_;
  std::vector<float> values_;  ///< Negative in air.
};

}  // namespace volmatch
