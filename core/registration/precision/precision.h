// The last hundredths of a voxel, where intensities correspond and the deformation is smooth.
#pragma once

#include "core/compute/filters.h"
#include "core/registration/settings.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

constexpr PassShape kPrecisionShape{.halo = 16, .granule = 4, .bytes_per_voxel = 44, .slack = kSplineFilterRadius + 2};

struct Precision {
  /// On level 1, in the store: the expected squared length of the error, in nodes. NaN where the refined field stays.
  Floats variance;
  double resolution;  ///< In working voxels.
};

/// What decides whether the precision step runs.
struct PrecisionTrial {
  float most_misalignment;
  float stiffness;
  bool is_affine_start;
};

/// If the images differ by little more than noise, replaces the field, which is on level 1, by one that is as fine as
/// they support at each place, and that jumps where they do. A large strain blurs one image against the other, so
/// after an affine start the fit is tried in any case.
std::optional<Precision> refine_precisely(const ImagePair& pair, float smoothness, const PrecisionTrial& trial,
                                          Deformation& deformation);

/// Whether the intensities of `level` correspond, and no place is off by more than a fraction of its voxels. The
/// limit is for the usual place, in those voxels.
bool is_close_everywhere(const ImagePair& pair, int level, const Deformation& deformation, float most_misalignment);

/// The precision step for a rigid or affine map, with the images of `level`. Returns whether it ran.
bool refine_linear_precisely(const ImagePair& pair, int level, Model model, int iterations, Affine& linear);

}  // namespace volmatch
