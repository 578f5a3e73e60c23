#include "core/registration/warp/deformation.h"

#include "core/compute/filters.h"
#include "core/registration/warp/frame_stages.h"

namespace volmatch {
namespace {

Field reframed(const Field& field, Int3 size, const Affine& place_from_target, float share,
               const Mat3<double>& target_from_vector) {
  // Only anatomy has a field at every voxel, and is not matched to a hundredth of one.
  const float tolerance = field.level == 0 ? 0.03F : 0.0045F;
  Floats nodes(field.nodes.executor(), size, 3);
  nodes.executor().run(
      divide_up(size, Int3{1, Reframe::kBandRows, 1}),
      Reframe{field.nodes, place_from_target.as<float>(), share, target_from_vector.as<float>(), tolerance, nodes},
      Reframe::kBandRows);
  return {std::move(nodes), field.level};
}

Field reframed(const Field& field, float share) { return reframed(field, field.nodes.size(), {}, share, {}); }

}  // namespace

Field Field::of(const Affine& map, int level, const Pyramid& fixed) {
  const Grid grid = fixed.grid(level);
  const Affine in_nodes = grid.index_from_physical() * map * grid.physical_from_index;
  return {make_image<LinearField>(fixed.tiler().store(), grid.size, 3,
                                  Affine{in_nodes.linear - Mat3<double>{}, in_nodes.offset}.as<float>()),
          level};
}

Field Field::on_level(int target, const Pyramid& fixed) const {
  if (!nodes) return {Floats::zeros(fixed.tiler().store(), fixed.size(target), 3), target};
  Field moved{nodes.shared(), level};
  for (; moved.level < target; ++moved.level) moved.nodes = halve(moved.nodes, 0.5F);
  for (; moved.level > target; --moved.level) moved.nodes = upsample(moved.nodes, fixed.size(moved.level - 1), 2);
  return moved;
}

Floats Field::fetch(int target, const Box& box, const Pyramid& fixed) const {
  if (!nodes) return {};
  if (target == level) return fixed.tiler().fetch(nodes, box);
  const Box coarse = box.coarser(1).grown(Int3::all(1), fixed.size(target + 1));
  const Int3 first = coarse.first * 2;
  const Floats fine =
      upsample(fetch(target + 1, coarse, fixed), lesser(coarse.size * 2, fixed.size(target) - first), 2);
  return fixed.tiler().fetch(fine, {box.first - first, box.size});
}

Deformation Deformation::midway() const { return {linear, reframed(field, 0.5F), Frame::kMidway}; }

Deformation Deformation::forward() const { return {linear, reframed(field, -0.5F)}; }

Deformation Deformation::backward(const Pyramid& fixed, const Pyramid& moving) const {
  const Grid target = moving.grid(field.level);
  const Affine place_from_target =
      fixed.grid(field.level).index_from_physical() * linear.inverse() * target.physical_from_index;
  return {linear.inverse(),
          reframed(field, target.size, place_from_target, 0.5F, place_from_target.linear.inverse() * -1.0)};
}

}  // namespace volmatch
