// A field as a map of points, x to x + u(x), in both directions.
#pragma once

#include "core/fields/sampling.h"

namespace volmatch {

struct MappedPoint {
  Double3 place;
  /// Whether the field holds the fixed one of the two points. Otherwise `place` is an extrapolation.
  bool inside = false;
};

/// Past its faces the field continues with the slope of its affine fit, so that a turned volume stays turned.
/// The field must outlive this.
class FieldMap {
 public:
  explicit FieldMap(const Volume& field);

  MappedPoint forward(Double3 fixed_point) const;
  /// A point that `forward` takes to `moving_point`. It is not `inside` if there is none.
  MappedPoint backward(Double3 moving_point) const;

  struct Source {
    Double3 index;
    /// How far from the target the field takes it.
    double residual;
    bool found;
  };
  /// The place in the field that moves to `target`, or as near to it as any was found to. Tries `guess` first.
  Source source_of(Double3 target, Double3 guess) const;
  /// The field's index for a moving point, by the affine fit.
  const Affine& rough_inverse() const { return rough_inverse_; }

 private:
  /// Within `margin` voxels of the outer nodes, their vectors repeat.
  Double3 moved(Double3 index, double margin) const;
  Mat3<double> derivative(Double3 index, double margin) const;
  Source solve(Double3 target, Double3 index, double margin = 0) const;

  FieldVoxels vectors_;
  Affine physical_from_index_, index_from_physical_;
  Mat3<double> slope_;
  Affine rough_inverse_;
  double tolerance_;
};

}  // namespace volmatch
