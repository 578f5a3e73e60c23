#include "core/fields/transform.h"

#include <algorithm>

namespace volmatch {

Transform Transform::borrowing(const Volume& field) {
  Transform transform;
  transform.links_.push_back({{&field, [](const Volume*) {}}});
  return transform;
}

Transform Transform::continued(std::shared_ptr<const Volume> field) {
  Transform transform(std::move(field));
  transform.links_[0].repeats_faces = true;
  return transform;
}

Transform Transform::then(const Transform& next) const {
  Transform both = *this;
  Affine& last = is_linear() ? both.start_ : both.links_.back().then;
  last = next.start_ * last;
  both.links_.insert(both.links_.end(), next.links_.begin(), next.links_.end());
  return both;
}

bool Transform::has_formula() const {
  return std::ranges::any_of(links_, [](const Link& link) { return link.formula != nullptr; });
}

Grid Transform::first_nodes() const {
  Grid grid = links_.front().field->grid;
  grid.physical_from_index = start_.inverse() * grid.physical_from_index;
  return grid;
}

}  // namespace volmatch
