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

 private:
  float air_;
  int stride_ = 1;
  Int3 first_;
  std::vector<float> values_;  ///< Negative in air.
};

}  // namespace volmatch
