// The cubic B-spline through an image's voxels, exactly as ITK has it.
#pragma once

#include "core/volume.h"

namespace volmatch {

/// Holds four bytes a voxel. The registration's own splines are approximations that suit a GPU.
class Spline {
 public:
  explicit Spline(const Volume& image);
  /// Not finite within two voxels of a missing one.
  double operator()(Double3 index) const;

 private:
  Volume coefficients_;
};

}  // namespace volmatch
