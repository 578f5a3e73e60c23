// What a registration chose from the data.
#pragma once

#include "core/geometry/vector.h"

namespace volmatch {

/// What is written. A field or a pose that the images do not support would only do harm.
enum class Outcome { kStart, kPose, kFit };

/// The regulariser's weight, as shares of the full one.
struct Stiffness {
  float most = 1;
  float where_rough = 1;  ///< Where the field around a node is strained unevenly.
  float likeness = 0;     ///< Of the two contrasts, from 0 to 1, which allows that.
};

struct Decisions {
  /// The side of a working voxel and the length of the finest detail, in the fixed volume's unit. 0 if nothing was
  /// computed.
  double working_spacing = 0, detail = 0;
  Int3 working_size{};
  int noise_smoothing = 0;
  /// Whether a constant background was taken as the absence of data.
  bool fixed_background_missing = false, moving_background_missing = false;
  bool wide_pose_search = false;
  /// Whether the field starts from an affine map, because the strain is large and even.
  bool affine_start = false;
  int block_levels = 0;
  Stiffness stiffness{};
  /// Whether both images have rings at the same place, which were taken out for the last fits.
  bool rings_removed = false;
  /// Whether the images differ by noise alone, and so were fitted again on their intensities.
  bool precision_fit = false;
  /// From 0 to 1: how much of the structure was followed down to the voxel, because the shapes differ there.
  float suppleness = 0;
  Outcome outcome = Outcome::kStart;
  /// The tiles of the refinement at full resolution, and their cores in working voxels. These follow the memory.
  std::int64_t tiles = 1;
  Int3 tile{};
};

}  // namespace volmatch
