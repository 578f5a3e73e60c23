// Fits a smooth field to equations, in ever finer steps: quartic B-splines on what remains, a few steps for each
// spacing (multilevel approximation; Lee, Wolberg and Shin, 1997). The earlier it stops, the stiffer the field.
#pragma once

#include "core/compute/image.h"
#include "core/geometry/grid.h"
#include "core/registration/precision/spline_stages.h"

namespace volmatch {

/// A fitted field on the next finer grid, which has `size`.
Floats spread_spline(const Floats& spline, Int3 size);

class SplineFitter {
 public:
  static constexpr int kStepsPerSpacing = 6;

  /// `equations` lies on the nodes of `grid`, and is about changes to the field that is passed below.
  SplineFitter(Floats equations, const Grid& grid);

  int most_steps() const { return int(curvatures_.size()) * kStepsPerSpacing; }
  /// The affine part of `field`, where there is equations. Fits start from it.
  Floats affine_part(const Floats& field) const;
  Floats fit(const Floats& field, int steps) const;
  /// The number of steps after which a fit to half of the cells best predicts `unbiased` on the others.
  int best_step_count(const Floats& unbiased, const Floats& field) const;

 private:
  Floats advance(const Floats& change, Cells cells, int step) const;

  Floats equations_;
  Grid grid_;
  std::vector<Floats> curvatures_;  ///< From fine to coarse.
  float ridge_;
};

}  // namespace volmatch
