// Fits a smooth field to normal equations with ever finer quartic B-splines, each on what the coarser ones leave
// (multilevel approximation; Lee, Wolberg and Shin, 1997). A spacing acts only where what is left stands out from the
// noise, so a rigid sample comes out rigid, and one feature does not roughen the field elsewhere.
#pragma once

#include "core/compute/image.h"
#include "core/geometry/grid.h"
#include "core/registration/tuning.h"

namespace volmatch {

/// A fitted field on the next finer grid, which has `size`.
Floats spread_spline(const Floats& spline, Int3 size);

class SplineFitter {
 public:
  static constexpr int kBytesPerNode = 200;

  /// `equations` lie on the nodes of `grid`, and are about changes to the field that is passed below.
  SplineFitter(Floats equations, const Grid& grid, const Tuning& tuning);

  /// The median gain from following the forces at the nodes' spacing. For a field that has not followed them,
  /// that measures the noise, with the correlation that it has after a reconstruction.
  float measure_noise() const;
  /// A spline in place of `field`. Uses the spacings down to 2^finest nodes. With a `noise` of 0 they act everywhere.
  Floats refit(const Floats& field, int finest, float noise) const;
  /// What to add to the field as it is.
  Floats correction(float noise) const;

 private:
  struct Response {
    Floats move, gain;
  };
  /// The affine part of `field`, where the images say something. Fits start from it.
  Floats affine_part(const Floats& field) const;
  /// What the forces that remain after `change` ask of the control points of `level`.
  Response respond(const Floats& change, int level) const;
  Floats descend(Floats change, int finest, float noise) const;
  Floats spread(const Floats& wanted, int level) const;

  Floats equations_;
  Grid grid_;
  const Tuning& tuning_;
  std::vector<Floats> curvatures_;  ///< From fine to coarse.
  float ridge_;
};

}  // namespace volmatch
