// Applies a transform to an image.
#pragma once

#include "core/fields/transform.h"
#include "core/fields/workspace.h"

namespace volmatch {

enum class Interpolation {
  kLinear,
  kCubic,   ///< A B-spline through the voxels. Linear near missing voxels.
  kLabels,  ///< The value that has the most linear weight, so that no new value arises.
};

struct WarpOptions {
  Interpolation interpolation = Interpolation::kLinear;
  /// The value outside the image.
  double background = 0;
  /// Whether the outermost voxels repeat without end, so that no place is outside the image.
  bool repeats_faces = false;
};

/// image(transform(x)) at the voxels x of `grid`, in the image's voxel type. The image is interpolated once, however
/// long the chain. Beyond one of its fields, that field moves nothing, as in ITK. All have the same unit.
Volume warp(const Workspace& workspace, const Volume& image, const Transform& transform, const Grid& grid,
            const WarpOptions& options = {});

/// Likewise on the grid of `warped`, which has the image's type. The transform has no formula. The image, the fields
/// and `warped` may each be on the device.
void warp_into(const Workspace& workspace, const Volume& image, const Transform& transform, const Volume& warped,
               const WarpOptions& options = {});

/// What most likely surrounds the image: air for a CT, since 0 is water there, and otherwise 0.
double likely_background(const Volume& image);
/// Likewise from the image's `sorted_sample`.
double likely_background(const std::vector<double>& sample);

}  // namespace volmatch
