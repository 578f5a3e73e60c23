#include "core/fields/point_map.h"

namespace volmatch {
namespace {

/// ITK repeats the outer vectors for half a voxel.
constexpr double kItkMargin = 0.5;

}  // namespace

PointMap::PointMap(Transform transform) : transform_(std::move(transform)) {
  for (const Transform::Link& link : transform_.links()) fields_.emplace_back(*link.field);
}

MappedPoint PointMap::forward(Double3 fixed_point) const {
  MappedPoint point{transform_.start()(fixed_point)};
  for (std::size_t link = 0; link < fields_.size(); ++link) {
    const FieldMap& field = fields_[link];
    const Double3 index = field.physical_from_index.inverse()(point.place);
    point.place = transform_.links()[link].then(field.at(index, kItkMargin).place);
    point.inside &= is_inside(index, field.vectors.size);
  }
  return point;
}

MappedPoint PointMap::backward(Double3 moving_point) const {
  MappedPoint point{moving_point};
  for (std::size_t link = fields_.size(); link-- > 0;) {
    const FieldMap& field = fields_[link];
    const Double3 target = transform_.links()[link].then.inverse()(point.place);
    SourceSearch search(field);
    // The margin folds when the field turns far, so it is left out until the answer is near.
    SourceSearch::Source source = search.source_of(target, field.rough_inverse(target));
    if (const auto exact = search.solve(target, source.index, kItkMargin); exact.found) source = exact;
    point.place = field.physical_from_index(source.index);
    point.inside &= source.found && is_inside(source.index, field.vectors.size);
  }
  point.place = transform_.start().inverse()(point.place);
  return point;
}

}  // namespace volmatch
