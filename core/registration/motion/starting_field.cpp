#include "core/registration/motion/starting_field.h"

#include "core/fields/field_map.h"
#include "core/geometry/interpolate.h"
#include "core/geometry/scatter.h"
#include "core/geometry/tiling.h"
#include "core/registration/motion/linear_fit.h"
#include "core/registration/motion/rigid_maps.h"

namespace volmatch {
namespace {

Double3 displacement_at(const Volume& field, Double3 index) {
  return interpolate_linear(index, field.grid.size,
                            [&](Int3 at) { return field.as<Float3>()[offset_of(at, field.grid.size)].as<double>(); });
}

}  // namespace

Double3 displacement_near(const Volume& field, Double3 point) {
  return displacement_at(field, nearest_inside(field.grid.index_from_physical()(point), field.grid.size));
}

Floats upload_nodes(Executor& executor, Int3 size, const std::function<Double3(Int3)>& shift_of) {
  const HostMemory memory(3 * count(size) * sizeof(float));
  const FloatsOut values{reinterpret_cast<float*>(memory.data()), size};
  for_each_row(size, [&](Int3 at) {
    for (; at.x < size.x; ++at.x) values.set_vector(at, shift_of(at).as<float>());
  });
  return Floats::uploaded(executor, values.data, size, 3);
}

Deformation starting_deformation(const Pyramid& fixed, const RegistrationSettings& settings) {
  if (!settings.initial_field) return {settings.start()};
  const Volume& field = *settings.initial_field;
  const Grid nodes = fixed.grid(1);
  const Affine index_from_node = nodes.index_in(field.grid);
  const auto match_near = [&](Int3 node) {
    const Double3 index = nearest_inside(index_from_node(node.as<double>()), field.grid.size);
    const Double3 place = field.grid.physical_from_index(index);
    return PointMatch{place, place + displacement_at(field, index)};
  };
  std::vector<PointMatch> matches(1000);
  for (int index = 0; index < std::ssize(matches); ++index)
    matches[index] = match_near(scattered_voxel(index, nodes.size));
  if (settings.model == Model::kTranslation) {
    Double3 sum;
    for (const PointMatch& match : matches) sum += match.to - match.from;
    return {{{}, sum / double(matches.size())}};
  }
  if (settings.model == Model::kRigid) return {least_squares_rigid(matches)};
  const Affine affine = FieldMap(field).rough_inverse.inverse() * field.grid.index_from_physical();
  if (settings.model == Model::kAffine) return {affine};
  // Left in the nodes, a large even strain would cost stiffness and mislead the blocks.
  const Affine linear = is_large_strain(affine.linear, settings.tuning) ? affine : least_squares_rigid(matches);
  const Affine back = linear.inverse();

  const Mat3<double> nodes_from_physical = nodes.index_from_physical().linear;
  const auto shift_of = [&](Int3 at) {
    const PointMatch match = match_near(at);
    return nodes_from_physical * (back(match.to) - match.from);
  };
  return {linear, {upload_nodes(fixed.tiler().store(), nodes.size, shift_of), 1}};
}

}  // namespace volmatch
