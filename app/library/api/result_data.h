// What a public Result holds.
#pragma once

#include "app/library/jobs/input_volume.h"
#include "volmatch/registration.h"

namespace volmatch {

struct api::ResultData {
  /// With the spacing that the moving volume was given.
  JobOptions options;
  bool matched = false;
  std::string summary;
  bool is_deformable = false, has_region = false;
  Affine linear;
  /// The voxels that the outputs cover, and those of them that the field has.
  Grid fixed_grid, field_grid;
  Place moving;
  Destination out;
  /// Null unless they are in memory.
  std::shared_ptr<const volmatch::Volume> field, confidence, uncertainty;
};

}  // namespace volmatch
