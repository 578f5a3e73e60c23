#include "core/fields/point_map.h"

namespace volmatch {
namespace {

/// ITK repeats the outer vectors for half a voxel.
constexpr double kItkMargin = 0.5;

MappedPoint source_in(const FieldMap& field, Double3 target) {
  SourceSearch search(field);
  // The margin folds when the field turns far, so it is left out until the answer is near.
  SourceSearch::Source source = search.source_of(target, field.rough_inverse(target));
  if (const auto exact = search.solve(target, source.index, kItkMargin); exact.found) source = exact;
  return {field.physical_from_index(source.index), source.found && is_inside(source.index, field.vectors.size)};
}

}  // namespace

PointMap::PointMap(Transform transform) : transform_(std::move(transform)) {
  for (const Transform::Link& link : transform_.links())
    fields_.push_back(link.field ? std::optional(FieldMap(*link.field)) : std::nullopt);
}

template <class ThroughField>
MappedPoint PointMap::follow(Double3 fixed_point, const ThroughField& through_field) const {
  MappedPoint point{transform_.start()(fixed_point)};
  for (std::size_t number = 0; number < fields_.size(); ++number) {
    const Transform::Link& link = transform_.links()[number];
    const MappedPoint moved = link.formula ? link.formula->forward(point.place) : through_field(number, point.place);
    point = {link.then(moved.place), point.inside && moved.inside};
  }
  return point;
}

MappedPoint PointMap::forward(Double3 fixed_point) const {
  return follow(fixed_point, [this](std::size_t link, Double3 point) {
    const FieldMap& field = *fields_[link];
    const Double3 index = field.physical_from_index.inverse()(point);
    return MappedPoint{field.at(index, kItkMargin).place, is_inside(index, field.vectors.size)};
  });
}

MappedPoint PointMap::as_resampled(Double3 fixed_point) const {
  return follow(fixed_point, [this](std::size_t link, Double3 point) {
    const FieldVoxels& vectors = fields_[link]->vectors;
    const Double3 index = fields_[link]->physical_from_index.inverse()(point);
    const bool moves =
        link == 0 && transform_.starts_with_field() ? vectors.reaches(index) : is_inside(index, vectors.size);
    return MappedPoint{moves ? point + vectors.between(index) : point, moves};
  });
}

MappedPoint PointMap::backward(Double3 moving_point) const {
  MappedPoint point{moving_point};
  for (std::size_t number = fields_.size(); number-- > 0;) {
    const Transform::Link& link = transform_.links()[number];
    const Double3 target = link.then.inverse()(point.place);
    const MappedPoint source = link.formula ? link.formula->backward(target) : source_in(*fields_[number], target);
    point = {source.place, point.inside && source.inside};
  }
  point.place = transform_.start().inverse()(point.place);
  return point;
}

double share_beyond_fields(const Transform& transform, const Grid& grid) {
  constexpr Int3 kProbes = Int3::all(17);
  const PointMap map(transform);
  std::int64_t beyond = 0;
  for (std::int64_t probe = 0; probe < count(kProbes); ++probe) {
    const Int3 voxel = voxel_at(probe, kProbes) * (grid.size - 1) / (kProbes - 1);
    beyond += int(!map.as_resampled(grid.physical_from_index(voxel.as<double>())).inside);
  }
  return double(beyond) / double(count(kProbes));
}

Formula inverse_formula_of(Volume&& field) {
  const PointMap map{Transform(std::move(field))};
  return {std::bind_front(&PointMap::backward, map), std::bind_front(&PointMap::forward, map)};
}

}  // namespace volmatch
