#include "core/geometry/grid.h"

#include <fmt/format.h>

#include <utility>

namespace volmatch {

std::string LengthUnit::name() const {
  if (!is_physical()) return "voxel";
  for (const auto& [scale, name] : {std::pair{1e-6, "nm"}, {1e-3, "um"}, {1.0, "mm"}, {10.0, "cm"}, {1e3, "m"}}) {
    if (std::abs(millimetres / scale - 1) < 1e-9) return name;
  }
  return fmt::format("{:g} mm", millimetres);
}

Box Box::grown(Int3 margin, Int3 bounds) const {
  const Int3 low = greater(first - margin, Int3{});
  return {low, lesser(end() + margin, bounds) - low};
}

Box Box::coarser(int levels) const {
  const Int3 low = first / (1 << levels);
  return {low, divide_up(end(), Int3::all(1 << levels)) - low};
}

Box Box::joined(const Box& other) const {
  if (count(size) == 0 || count(other.size) == 0) return count(size) == 0 ? other : *this;
  const Int3 low = lesser(first, other.first);
  return {low, greater(end(), other.end()) - low};
}

Double3 Grid::spacing() const {
  const Mat3<double>& axes = physical_from_index.linear;
  return {length(axes.x), length(axes.y), length(axes.z)};
}

Double3 Grid::centre() const { return physical_from_index((size - 1).as<double>() / 2); }

bool Grid::covers(Double3 point) const {
  const Double3 place = index_from_physical()(point) + 0.5;
  return least(lesser(place, size.as<double>() - place)) >= -1e-6;
}

Grid Grid::every(int step) const {
  return {(size - 1) / step + 1, {physical_from_index.linear * double(step), physical_from_index.offset}, unit};
}

Grid Grid::scaled(Double3 factor) const {
  Grid result{{}, physical_from_index * Affine{Mat3<double>::diagonal(factor), (factor - 1) / 2}, unit};
  for (int axis = 0; axis < 3; ++axis) result.size[axis] = greater(1, int(std::ceil(size[axis] / factor[axis] - 1e-6)));
  return result;
}

Grid Grid::cropped(const Box& box) const {
  return {box.size, {physical_from_index.linear, physical_from_index(box.first.as<double>())}, unit};
}

Grid Grid::in_unit(LengthUnit target) const {
  const double scale = unit.is_physical() && target.is_physical() ? unit.millimetres / target.millimetres : 1;
  return {size, {physical_from_index.linear * scale, physical_from_index.offset * scale}, target};
}

double Grid::largest_offset(const Affine& other_physical_from_index) const {
  const Affine twin = index_from_physical() * other_physical_from_index;
  double largest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Double3 index = corner_index(size, corner);
    largest = greater(largest, length(twin(index) - index));
  }
  return largest;
}

bool Grid::coincides_with(const Grid& other) const {
  return size == other.size && largest_offset(other.physical_from_index) <= 1e-3;
}

Double3 corner_index(Int3 size, int corner) {
  return (Int3{corner & 1, corner >> 1 & 1, corner >> 2} * (size - 1)).as<double>();
}

}  // namespace volmatch
