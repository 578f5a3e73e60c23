#include "core/fields/field_map.h"

namespace volmatch {
namespace {

/// At most some tens of thousands of a field's nodes, evenly spaced.
struct Lattice {
  Int3 stride, size;

  explicit Lattice(Int3 nodes) : stride(divide_up(nodes, Int3::all(32))), size((nodes - 1) / stride + 1) {}
  Int3 operator[](std::int64_t node) const { return voxel_at(node, size) * stride; }
};

/// The least-squares affine map from index to displacement. On a regular lattice the axes separate.
Affine fit_displacement(const FieldVoxels& field, const Lattice& lattice) {
  const Double3 middle = ((lattice.size - 1) * lattice.stride).as<double>() / 2;
  Mat3<double> moment = Mat3<double>::diagonal({});
  Double3 sum, spread;
  for (std::int64_t node = 0; node < count(lattice.size); ++node) {
    const Double3 arm = lattice[node].as<double>() - middle, vector = field(lattice[node]).as<double>();
    moment = moment + Mat3<double>{vector * arm.x, vector * arm.y, vector * arm.z};
    spread += arm * arm;
    sum += vector;
  }
  const Mat3<double> slope = moment * Mat3<double>::diagonal(Double3::all(1) / greater(spread, Double3::all(0.25)));
  return {slope, sum / double(count(lattice.size)) - slope * middle};
}

}  // namespace

FieldMap::FieldMap(const Volume& field)
    : vectors(field),
      physical_from_index(field.grid.physical_from_index),
      tolerance(1e-5 * least(field.grid.spacing())) {
  const Lattice lattice(vectors.size);
  const Affine fit = fit_displacement(vectors, lattice), index_from_physical = field.grid.index_from_physical();
  const Affine rough{physical_from_index.linear + fit.linear, physical_from_index.offset + fit.offset};
  const bool is_flat = std::abs((index_from_physical.linear * rough.linear).determinant()) < 1e-9;
  slope = is_flat ? Mat3<double>::diagonal({}) : fit.linear;
  rough_inverse = is_flat ? index_from_physical : rough.inverse();
  for (std::int64_t node = 0; node < count(lattice.size); ++node) {
    const Double3 index = lattice[node].as<double>();
    const Double3 moved = physical_from_index(index) + vectors(lattice[node]).as<double>();
    rough_error = greater(rough_error, length(rough_inverse(moved) - index));
  }
}

}  // namespace volmatch
