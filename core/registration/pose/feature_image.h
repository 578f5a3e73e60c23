// A volume's orientation features on cells of any size.
#pragma once

#include "core/registration/pose/orientation.h"
#include "core/registration/prepare/pyramid.h"

namespace volmatch {

/// Where a volume has structure.
struct Extent {
  Double3 middle;  ///< Physical.
  Double3 spread;  ///< The standard deviation along each of the grid's axes, in physical lengths.

  double radius() const { return length(spread); }
};

/// The memory that making features takes, for each voxel of the image.
constexpr int kFeatureBytes = 112;

/// The features of an image on `grid`, with a weight for each. They lie on the next coarser grid if `pools`. A place is
/// an outline if the features' wide average has `outline_coherence` times their length.
Floats orientation_features(const Floats& image, const Grid& grid, bool pools, float air, float outline_coherence,
                            const Tuning& tuning);

class FeatureImage {
 public:
  /// Cells are `cell` long, or a working voxel if that is longer.
  FeatureImage(const Pyramid& pyramid, double cell, const Tuning& tuning);

  const Grid& grid() const { return grid_; }
  const Floats& values() const { return values_; }

  Extent extent() const;
  /// A list of `FeaturePoint`s within `radius` of `middle`, drawn evenly in proportion to the cells' structure and
  /// `place_weight`.
  Floats draw_points(int wanted, Double3 middle, double radius, float flat_weight) const;

 private:
  Grid volume_, grid_;
  Floats values_;
};

}  // namespace volmatch
