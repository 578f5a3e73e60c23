// Looks for the axis of rings in what a fit leaves unexplained, where the sample's own structure has cancelled.
#pragma once

#include <array>
#include <span>

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// It lies along one of the grid's axes.
struct RingAxis {
  Affine ring_from_physical;
  bool is_central;  ///< If not, it may lie outside the images.
};

/// If the residual's gradients are radial about a line. The deformation is in the midway frame, or has no field.
std::optional<RingAxis> find_ring_axis(const ImagePair& pair, int level, const Deformation& deformation);

/// What one small part of a large pair shows.
struct PartDirections {
  Double3 place;                ///< Physical.
  std::array<Double3, 3> sums;  ///< Of SumDirections, across each axis.

  static PartDirections of(const ImagePair& part, const Deformation& deformation);
};

/// The map to the rings' frame, from scattered parts of `grid`, to a degree or two as they see it. The axis may lie
/// beside the grid.
std::optional<Affine> guess_ring_axis(const Grid& grid, std::span<const PartDirections> parts, const Tuning& tuning);

}  // namespace volmatch
