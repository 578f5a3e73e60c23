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

/// The features of an image on `grid`, with a weight for each. They lie on the next coarser grid if `pools`.
Floats orientation_features(const Floats& image, const Grid& grid, bool pools, float air, float flat_weight,
                            const Tuning& tuning);

class FeatureImage {
 public:
  /// Cells are `cell` long, or a working voxel if that is longer.
  FeatureImage(const Pyramid& pyramid, double cell, float flat_weight, const Tuning& tuning);

  const Grid& grid() const { return grid_; }
  const Floats& values() const { return values_; }

  Extent extent() const;
  /// Cells within `radius` of `middle`, drawn evenly in proportion to their structure. Thin things in the air, such as
  /// a couch, count little beside a solid subject.
  std::vector<FeaturePoint> draw_points(int wanted, Double3 middle, double radius) const;

 private:
  Grid volume_, grid_;
  Floats values_;
};

}  // namespace volmatch
