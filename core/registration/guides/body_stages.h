// Sums over the voxels of rigid bodies, and a field that is rigid in them. Places count the fixed working voxels.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/guides/label_view.h"
#include "core/registration/warp/between_nodes.h"

namespace volmatch {

using Owners = View<const std::uint32_t>;
/// Set in the owner of a voxel that only touches its body.
constexpr std::uint32_t kRimBit = 1U << 31;

struct SampleOwners {
  LabelView labels;
  View<std::uint32_t> out;

  VM_INLINE void operator()(Int3 at) const { out(at) = labels.nearest(labels.label_from_voxel(at.as<float>())); }
};

/// A body's edge shows only together with the voxels beside it. One that touches two bodies goes to neither.
struct AddRims {
  Owners owners;
  View<std::uint32_t> out;

  static constexpr int reach() { return 1; }
  template <class Voxel>
  VM_INLINE void operator()(Voxel at) const {
    std::uint32_t highest = 0, below_lowest = ~0U;
    VM_UNROLL
    for (int face = 0; face < 6; ++face) {
      const std::uint32_t other = owners.near(at, at + face_step(face));
      highest = greater(highest, other), below_lowest = lesser(below_lowest, other - 1);
    }
    const std::uint32_t rim = highest != 0 && below_lowest + 1 == highest ? highest | kRimBit : 0;
    out(at) = owners(at) != 0 ? owners(at) : rim;
  }
};

/// Some rows of one slice of a lattice in the box around a body.
struct BodyPart {
  std::uint32_t owner;
  Int3 first;
  int columns, rows, stride;
  Float3 centre;

  /// Calls `visit(voxel, the same from the centre)` for the body's voxels and those of its rim.
  template <class Visit>
  VM_INLINE void for_each_voxel(Owners owners, const Visit& visit) const {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const Int3 at = first + Int3{column, row, 0} * stride;
        if ((owners(at) & ~kRimBit) == owner) visit(at, at.as<float>() - centre);
      }
    }
  }
};

struct CountBodyVoxels {
  Owners owners;
  const BodyPart* parts;
  View<int> out;

  VM_INLINE void operator()(Int3 at) const {
    int voxels = 0;
    parts[at.x].for_each_voxel(owners, [&](Int3 /*voxel*/, Float3 /*arm*/) { ++voxels; });
    out(at) = voxels;
  }
};

/// The products of each two of some values, with the lower triangle row by row.
template <int Values>
struct ProductSums {
  static constexpr int kValues = Values, kEntries = Values * (Values + 1) / 2;
  float sums[kEntries];

  VM_INLINE void add(const float (&values)[Values]) {
    VM_UNROLL
    for (int row = 0; row < Values; ++row) {
      VM_UNROLL
      for (int column = 0; column <= row; ++column) sums[row * (row + 1) / 2 + column] += values[row] * values[column];
    }
  }
};

/// Of 1, the place from the centre, and the field there.
using FieldSums = ProductSums<7>;

struct SumField {
  Owners owners;
  const BodyPart* parts;
  FloatsIn field;
  float voxels_per_node;
  View<FieldSums> out;

  VM_INLINE void operator()(Int3 at) const {
    FieldSums sums{};
    parts[at.x].for_each_voxel(owners, [&](Int3 voxel, Float3 arm) {
      const Float3 place = (voxel.as<float>() + 0.5F) / voxels_per_node - 0.5F;
      const Float3 shift = vector_between_nodes(field, place) * voxels_per_node;
      sums.add({1, arm.x, arm.y, arm.z, shift.x, shift.y, shift.z});
    });
    out(at) = sums;
  }
};

/// Of the fixed value's slopes by a shift and by a turn about the centre, 1, the moving value, and the fixed value.
using GreySums = ProductSums<9>;

struct SumGreyValues {
  Owners owners;
  const BodyPart* parts;
  /// By owner: from a place about the centre to the moving voxel. It is all zero for a body that is done.
  const AffineMap<float>* maps;
  FloatsIn fixed, moving;
  View<GreySums> out;

  VM_INLINE void operator()(Int3 at) const {
    const AffineMap<float> map = maps[parts[at.x].owner];
    GreySums sums{};
    if (map.linear.determinant() != 0) {
      parts[at.x].for_each_voxel(owners, [&](Int3 voxel, Float3 arm) {
        const Float3 place = map(arm);
        const auto slope = [&](Int3 step) { return (fixed.nearest(voxel + step) - fixed.nearest(voxel - step)) / 2; };
        const Float3 shift{slope({1, 0, 0}), slope({0, 1, 0}), slope({0, 0, 1})}, turn = cross(arm, shift);
        const float warped = interpolate_linear(place, moving.size, moving);
        if (length(place - nearest_inside(place, moving.size)) < 0.5F &&
            is_known(turn.x + turn.y + warped + fixed(voxel)))
          sums.add({shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, 1, warped, fixed(voxel)});
      });
    }
    out(at) = sums;
  }
};

/// Adds up one entry, along x, over the parts of each body, along y.
struct AddUpParts {
  const float* parts;
  int entries;
  /// For each body its first part, and then the end of the last.
  const int* starts;
  double* out;

  VM_INLINE void operator()(Int3 at) const {
    double sum = 0;
    for (int part = starts[at.y]; part < starts[at.y + 1]; ++part) sum += parts[std::int64_t{part} * entries + at.x];
    out[at.y * entries + at.x] = sum;
  }
};

/// For each node that a body lies under or beside: what the field lacks to be that body's, and 1. Elsewhere 0.
struct MeasureBodyCorrections {
  Owners owners;
  /// By owner: from a node to its displacement. It is NaN for a body that was not placed.
  const AffineMap<float>* maps;
  FloatsIn field;
  int voxels_per_node;
  FloatsOut out;

  VM_INLINE void operator()(Int3 node) const {
    // The corners of a cube around the node. A body comes before a rim, and no owner comes last.
    const auto below_owner_within = [&](int margin) {
      std::uint32_t lowest = ~0U;
      VM_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        const Int3 offset = cell_member({}, corner) * (voxels_per_node - 1 + 2 * margin) - margin;
        lowest = lesser(lowest, owners.nearest(node * voxels_per_node + offset) - 1);
      }
      return lowest;
    };
    // The field's differences at a body's outer voxels reach the nodes beyond its rim.
    const std::uint32_t below_own = below_owner_within(0),
                        below_owner = below_own != ~0U ? below_own : below_owner_within(1);
    const Float3 lack = maps[(below_owner + 1) & ~kRimBit](node.as<float>()) - field.vector(node);
    out.set_vector(node, is_known(lack.x) ? lack : Float3{});
    out(node, 3) = is_known(lack.x) ? 1 : 0;
  }
};

/// Adds the corrections in the bodies, and lets their smoothed mean fade out around them.
struct CorrectForBodies {
  FloatsIn field, corrections, smoothed;
  FloatsOut out;

  static constexpr int reach() { return 0; }
  VM_INLINE void operator()(Int3 node) const {
    // Beside a flat face, smoothing leaves about this much of the bodies' share.
    constexpr float kShareAtFace = 0.35F;
    const Float3 around = smoothed.vector(node) / greater(smoothed(node, 3), kShareAtFace);
    out.set_vector(node, field.vector(node) + corrections.vector(node) + around * (1 - corrections(node, 3)));
  }
};

VM_STAGE(SampleOwners);
VM_STAGE(AddRims);
VM_STAGE(SumField);
VM_STAGE(SumGreyValues);
VM_STAGE(AddUpParts);
VM_STAGE(CountBodyVoxels);
VM_STAGE(MeasureBodyCorrections);
VM_STAGE(CorrectForBodies);

}  // namespace volmatch
