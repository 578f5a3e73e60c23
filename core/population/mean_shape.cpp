#include "core/population/mean_shape.h"

#include <algorithm>
#include <numbers>

#include "core/array_ref.h"
#include "core/fields/invert.h"
#include "core/fields/sampling.h"
#include "core/geometry/interpolate.h"
#include "core/geometry/scatter.h"
#include "core/geometry/tiling.h"
#include "core/registration/motion/rigid_maps.h"
#include "core/registration/motion/starting_field.h"

namespace volmatch {
namespace {

/// The box around some points, along the physical axes.
struct Bounds {
  Double3 low = Double3::all(std::numeric_limits<double>::infinity()), high = -low;

  void add(Double3 point) { low = lesser(low, point), high = greater(high, point); }
};

Double3 median_spacing(const std::vector<PosedGrid>& members) {
  Double3 median;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> spacings;
    for (const auto& [grid, pose] : members) {
      const Double3 spacing = grid.spacing(),
                    along = grid.physical_from_index.linear.transposed() * pose.linear[axis] / spacing;
      const Double3 parallel = greater(along, -along);
      spacings.push_back(spacing[greatest_axis(parallel)]);
    }
    median[axis] = quantile(spacings, 0.5);
  }
  return median;
}

Bounds shown_by_half(const std::vector<PosedGrid>& members) {
  constexpr Int3 kCells = Int3::all(64);
  Bounds all;
  for (const auto& [grid, pose] : members) {
    for (int corner = 0; corner < 8; ++corner)
      all.add(pose.inverse()(grid.physical_from_index(corner_index(grid.size + 1, corner) - 0.5)));
  }
  const Double3 cell = (all.high - all.low) / kCells.as<double>();
  const Affine point_from_cell{Mat3<double>::diagonal(cell), all.low + cell / 2};
  std::vector<int> showing(count(kCells));
  for (const PosedGrid& member : members) {
    const Affine index_from_cell = member.grid.index_from_physical() * member.pose * point_from_cell;
    for_each_row(kCells, [&](Int3 at) {
      for (; at.x < kCells.x; ++at.x)
        showing[offset_of(at, kCells)] += int(is_inside(index_from_cell(at.as<double>()), member.grid.size));
    });
  }
  const int enough = lesser(divide_up(int(members.size()), 2), std::ranges::max(showing));
  Bounds shown;
  for (std::int64_t index = 0; index < count(kCells); ++index) {
    if (showing[index] >= enough) shown.add(point_from_cell(voxel_at(index, kCells).as<double>()));
  }
  return {shown.low - cell / 2, shown.high + cell / 2};
}

/// Keeps the poses near the most usual turn. The mean of very different turns would be one that no volume has.
std::vector<Affine> turned_alike(std::vector<Affine> poses, Double3 centre) {
  // The trace of a turn is 1 + 2 cos(angle), so this is 45 degrees.
  constexpr double kLeastTrace = 1 + std::numbers::sqrt2;
  const auto likeness_to = [](const Affine& one) {
    return [back = one.linear.transposed()](const Affine& other) { return (back * other.linear).trace(); };
  };
  const auto likeness = likeness_to(std::ranges::max(poses, {}, likeness_to(mean_of_maps(poses, centre))));
  std::erase_if(poses, [&](const Affine& pose) { return likeness(pose) < kLeastTrace; });
  return poses;
}

}  // namespace

void remove_pose(Volume& field, const Affine& pose) {
  const Grid& grid = field.grid;
  const std::span<Float3> vectors = field.as<Float3>();
  for_each_row(grid.size, [&, back = pose.inverse()](Int3 at) {
    for (Float3* vector = &vectors[offset_of(at, grid.size)]; at.x < grid.size.x; ++at.x, ++vector) {
      const Double3 point = grid.physical_from_index(at.as<double>());
      *vector = (back(point + vector->as<double>()) - point).as<float>();
    }
  });
}

Affine mean_pose(const std::vector<MemberPose>& members, Double3 centre) {
  const auto rigid_part = [&](const Affine& map) {
    const Mat3<double> turn = nearest_rotation(map.linear);
    return Affine{turn, map(centre) - turn * centre};
  };
  const bool is_first = std::ranges::none_of(members, [](const MemberPose& each) { return each.earlier.has_value(); });
  std::vector<Affine> rigid(members.size()), changes;
  std::ranges::transform(members, rigid.begin(), [&](const MemberPose& each) { return rigid_part(each.pose); });
  const Affine frame = is_first ? mean_of_maps(turned_alike(rigid, centre), centre) : Affine{};
  for (const auto& [pose, earlier] : members)
    changes.push_back(earlier.value_or(rigid[changes.size()]).inverse() * pose);
  return frame * mean_of_maps(changes, centre);
}

MeanShape::MeanShape(const Workspace& workspace, const Affine& pose, std::shared_ptr<const Volume> deformation)
    : mean_pose_(pose), mean_deformation_(std::move(deformation)) {
  if (!mean_deformation_) return;
  inverse_ =
      std::make_shared<const Volume>(invert(workspace, Transform(mean_deformation_), mean_deformation_->grid).field);
}

Transform MeanShape::next_deformation(std::shared_ptr<const Volume> deformation) const {
  if (!deformation) return {};
  return Transform(mean_pose_.inverse())
      .then(Transform::continued(inverse_))
      .then(Transform::continued(std::move(deformation)))
      .then(mean_pose_);
}

double MeanShape::movement(const Volume& present) const {
  constexpr int kProbedVoxels = 8192;
  const Grid& grid = present.grid;
  const ArrayRef values = ArrayRef::packed(present.memory.data(), present.type, grid.size);
  Tally known, moves;
  for (int probe = 0; probe < kProbedVoxels; ++probe) {
    if (const double value = values(scattered_voxel(probe, grid.size)); std::isfinite(value)) known.add(value);
  }
  for (int probe = 0; probe < kProbedVoxels; ++probe) {
    const Int3 at = scattered_voxel(probe, grid.size);
    if (!(values(at) >= known.mean())) continue;
    const Double3 point = grid.physical_from_index(at.as<double>());
    const Double3 moved = mean_pose_(mean_deformation_ ? point + displacement_near(*mean_deformation_, point) : point);
    moves.add(length(grid.index_from_physical().linear * (moved - point)));
  }
  return moves.count > 0 ? moves.rms() : 0;
}

Grid template_grid(const std::vector<PosedGrid>& members) {
  const Grid& first = members[0].grid;
  if (std::ranges::all_of(members, [&](const PosedGrid& member) { return member.grid.coincides_with(first); }))
    return first;
  const Double3 spacing = median_spacing(members);
  const auto [low, high] = shown_by_half(members);
  const Int3 size = greater(((high - low) / spacing + 0.5).as<int>(), Int3::all(1));
  return {size, {Mat3<double>::diagonal(spacing), (low + high - (size - 1).as<double>() * spacing) / 2}, first.unit};
}

}  // namespace volmatch
