#include "core/registration/large/seams.h"

#include "core/compute/filters.h"
#include "core/registration/refine/refinement.h"

namespace volmatch {
namespace {

/// Along each axis a joint has three stretches: one shared with the brick before, its own, and one shared with the
/// brick after. This is one of their 27 boxes, which may be empty.
Box cell_of(const Joint& joint, Int3 index) {
  Box cell;
  for (int axis = 0; axis < 3; ++axis) {
    const int face = joint.brick.core.first[axis];
    const int cuts[] = {joint.touched.first[axis], face > 0 ? face + joint.ramp / 2 : 0, joint.final.end()[axis],
                        joint.touched.end()[axis]};
    cell.first[axis] = cuts[index[axis]];
    cell.size[axis] = cuts[index[axis] + 1] - cuts[index[axis]];
  }
  return cell;
}

}  // namespace

Joint::Joint(const Tile& brick, Int3 size, int ramp) : brick(brick), ramp(ramp) {
  const Int3 first = greater(brick.core.first - ramp / 2 - ramp, Int3{});
  const auto reaching = [&](int past_face) {
    Int3 end = brick.core.end();
    for (int axis = 0; axis < 3; ++axis) end[axis] += end[axis] < size[axis] ? past_face : 0;
    return Box{first, end - first};
  };
  touched = reaching(ramp / 2), complete = reaching(-ramp / 2), final = reaching(-ramp / 2 - ramp);
}

Tile Joint::voxels(const Grid& grid, const Grid& nodes) const {
  const Affine voxel_from_node = nodes.index_in(grid);
  // The voxels from node `box.first + lead` up to `box.end() + lag`, and all that lie past the outer nodes.
  const auto between = [&](const Box& box, int lead, int lag) {
    Int3 first, end = grid.size;
    for (int axis = 0; axis < 3; ++axis) {
      const auto voxel_from = [&](int node) {
        return int(clamped<double>(std::ceil(voxel_from_node(Double3::unit(axis) * node)[axis]), 0, grid.size[axis]));
      };
      if (box.first[axis] > 0) first[axis] = voxel_from(box.first[axis] + lead);
      if (box.end()[axis] < nodes.size[axis]) end[axis] = voxel_from(box.end()[axis] + lag);
    }
    return Box{first, end - first};
  };
  // A node later, so that the first voxels have neighbours for their differences.
  return {between(final, 1, 1), between(complete, 0, -1)};
}

void Seams::join(const Joint& joint, const Floats& values, const std::function<void(Floats&)>& use) {
  Executor& executor = values.executor();
  const auto local = [&](const Box& box) { return Box{box.first - joint.touched.first, box.size}; };
  const auto key_of = [](const Box& cell) { return std::array{cell.first.x, cell.first.y, cell.first.z}; };
  const Floats sums = Floats::zeros(executor, joint.touched.size, values.channels());
  for (int index = 0; index < 27; ++index) {
    const Box cell = cell_of(joint, voxel_at(index, Int3::all(3)));
    if (count(cell.size) == 0) continue;
    if (const auto kept = kept_.extract(key_of(cell)))
      paste(Floats::uploaded(executor, kept.mapped().data(), cell.size, sums.channels()), sums, local(cell).first);
  }
  blend_into(sums, values, {local(joint.brick.core), local(joint.brick.box)}, joint.ramp);
  Floats complete = Tiler::crop_to(executor, sums, local(joint.complete));
  use(complete);
  paste(complete, sums, {});
  for (int index = 0; index < 27; ++index) {
    const Int3 which = voxel_at(index, Int3::all(3));
    if (const Box cell = cell_of(joint, which); greatest(which) == 2 && count(cell.size) > 0)
      kept_[key_of(cell)] = Tiler::crop_to(executor, sums, local(cell)).download();
  }
}

}  // namespace volmatch
