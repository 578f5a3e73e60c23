// What kind of image the voxels that differ from a constant background make: a body with tissue, a label map, or
// specks.
#pragma once

#include "core/registration/prepare/scan.h"

namespace volmatch {

struct Foreground {
  /// Whether its values vary from voxel to voxel. In a mask or a label map they change only at borders.
  bool is_textured = false;
  /// Whether it fills a large part of the volume without holes, as photon counts and a sparse stain do not.
  bool is_solid = false;

  /// From a sample of the voxels in `box`.
  static Foreground of(const Scan& scan, const Box& box, double background);
};

}  // namespace volmatch
