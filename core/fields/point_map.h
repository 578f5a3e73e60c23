// Takes single points through a transform, in both directions.
#pragma once

#include "core/fields/field_map.h"
#include "core/fields/transform.h"

namespace volmatch {

struct MappedPoint {
  Double3 place;
  /// Whether every field holds the point on its way. Otherwise `place` is an extrapolation.
  bool inside = true;
};

class PointMap {
 public:
  explicit PointMap(Transform transform);

  MappedPoint forward(Double3 fixed_point) const;
  /// A point that `forward` takes to `moving_point`. It is not `inside` if there is none.
  MappedPoint backward(Double3 moving_point) const;

 private:
  Transform transform_;
  std::vector<FieldMap> fields_;
};

}  // namespace volmatch
