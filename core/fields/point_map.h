// Takes single points through a transform, in both directions.
#pragma once

#include <optional>

#include "core/fields/field_map.h"
#include "core/fields/transform.h"

namespace volmatch {

class PointMap {
 public:
  explicit PointMap(Transform transform);

  MappedPoint forward(Double3 fixed_point) const;
  /// A point that `forward` takes to `moving_point`. It is not `inside` if there is none.
  MappedPoint backward(Double3 moving_point) const;
  /// Like `forward`, but beyond a field nothing moves, as when an image is warped.
  MappedPoint as_resampled(Double3 fixed_point) const;

 private:
  /// `through_field` takes a point through the field of the link with that number.
  template <class ThroughField>
  MappedPoint follow(Double3 fixed_point, const ThroughField& through_field) const;

  Transform transform_;
  /// Nothing for a link that is a formula.
  std::vector<std::optional<FieldMap>> fields_;
};

/// About what share of the grid's voxels meet a field where it has no vectors, or a formula beyond its domain.
double share_beyond_fields(const Transform& transform, const Grid& grid);

/// What undoes a field, point by point.
Formula inverse_formula_of(Volume&& field);

}  // namespace volmatch
