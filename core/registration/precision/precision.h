// The last hundredths of a voxel, where intensities correspond and the deformation is smooth.
#pragma once

#include "core/compute/filters.h"
#include "core/registration/precision/smooth_field.h"
#include "core/registration/refine/problem.h"
#include "core/registration/terms/evidence.h"

namespace volmatch {

constexpr PassShape kPrecisionShape{.halo = 16, .granule = 4, .bytes_per_voxel = 44, .slack = kSplineFilterRadius + 2};

struct Precision {
  Evidence evidence{};
  /// The shortest wave that keeps 90% of its height, in working voxels.
  double resolution = 0;
  /// Whether the field, which follows grey values alone, makes the descriptors agree worse than the pose does.
  bool does_harm = false;
};

/// What decides whether the precision step runs.
struct PrecisionTrial {
  /// Whether the precision step runs however much the images differ. A resolution in `filter` forces it too.
  bool is_forced;
  /// Whether the step runs only if the given field is within a fraction of a voxel everywhere.
  bool needs_close_start = false;
  Stiffness stiffness;
  FilterWidth filter;
};

/// If a smooth field explains the images about as well as the given one, which is on level 1, replaces that by it. The
/// new field keeps the same waves everywhere, but for the places where the images prove shorter ones or a jump.
std::optional<Precision> refine_precisely(const Problem& problem, const PrecisionTrial& trial,
                                          Deformation& deformation);

/// Whether the intensities of `level` correspond, and no place is off by more than a fraction of its voxels. The
/// limit is for the usual place, in those voxels.
bool is_close_everywhere(const ImagePair& pair, int level, const Deformation& deformation, float most_misalignment);

/// The precision step for a rigid or affine map, with the images of `level`. Empty if it did not run.
std::optional<Precision> refine_linear_precisely(const Problem& problem, int level, int iterations, Affine& linear);

}  // namespace volmatch
