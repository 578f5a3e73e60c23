// Fits a smooth field to equations, in ever finer steps: quartic B-splines on what remains, a few iterations for each
// spacing (multilevel approximation; Lee, Wolberg and Shin, 1997). The earlier it stops, the stiffer the field.
#pragma once

#include "core/compute/image.h"
#include "core/geometry/grid.h"
#include "core/registration/precision/spline_stages.h"
#include "core/registration/tuning.h"

namespace volmatch {

/// A fitted field on the next finer grid, which has `size`.
Floats spread_spline(const Floats& spline, Int3 size);

class SplineFitter {
 public:
  static constexpr int kBytesPerNode = 200;

  /// `equations` lie on the nodes of `grid`, and are about changes to the field that is passed below.
  SplineFitter(Floats equations, const Grid& grid, const Tuning& tuning);

  int most_iterations() const { return int(curvatures_.size()) * tuning_.spline_iterations; }
  /// The affine part of `field`, where the images say something. Fits start from it.
  Floats affine_part(const Floats& field) const;
  Floats fit(const Floats& field, int iterations) const;
  /// The number of iterations after which a fit to half of the cells best predicts `unbiased` on the others.
  int best_iterations(const Floats& unbiased, const Floats& field) const;

 private:
  Floats advance(const Floats& change, Cells cells, int iteration) const;

  Floats equations_;
  Grid grid_;
  const Tuning& tuning_;
  std::vector<Floats> curvatures_;  ///< From fine to coarse.
  float ridge_;
};

}  // namespace volmatch
