// Compares two label maps. Each label stands for an image that is 1 in its structure and 0 elsewhere.
#pragma once

#include "core/compute/stage.h"
#include "core/registration/guides/label_view.h"
#include "core/registration/prepare/descriptor.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/warp/between_nodes.h"

namespace volmatch {

/// The lowest so many bits of a label's number are its channels as a descriptor.
constexpr int kLabelCodeBits = 4 * kDescriptorWords;

/// One of the two maps, seen from the fixed image's voxels on some level.
struct LabelSide {
  LabelView labels;
  /// Where the side's own image has no voxels, its labels are not known.
  AffineMap<float> image_from_voxel;
  Float3 image_size;
  /// So many of the map's voxels are about as long as one of that level.
  Int3 stride;
  /// How far a vector of the field moves this side, in voxels.
  float voxels_per_node;

  VM_INLINE bool shows(Float3 voxel) const {
    const Float3 place = image_from_voxel(voxel) + 0.5F;
    return least(lesser(place, image_size - place)) >= 0;
  }
  VM_INLINE std::uint32_t at(Float3 voxel) const { return labels.nearest(labels.label_from_voxel(voxel)); }
};

/// The field at a voxel of its tile. It has no data if nothing moves.
VM_INLINE Float3 field_under(FloatsIn field, Float3 voxel) {
  if (field.data == nullptr) return {};
  return vector_between_nodes(field, voxel * 0.5F - 0.25F);
}

/// The mean code of the labels at eight places in each voxel.
struct DescribeLabels {
  LabelSide side;
  Int3 first;
  FloatsIn field;
  DescriptorsOut out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 voxel = (first + at).as<float>() + field_under(field, at.as<float>()) * side.voxels_per_node;
    const Float3 middle = side.labels.label_from_voxel(voxel);
    std::uint32_t words[kDescriptorWords] = {};
    VM_UNROLL
    for (int member = 0; member < 8; ++member) {
      const Float3 offset = cell_member({}, member).as<float>() * 0.5F - 0.25F;
      const std::uint32_t code = side.labels.nearest(middle + side.labels.label_from_voxel.linear * offset);
      // The product spreads four bits over four bytes.
      VM_UNROLL
      for (int word = 0; word < kDescriptorWords; ++word)
        words[word] += (code >> 4 * word & 15) * 0x00204081U & 0x01010101U;
    }
    VM_UNROLL
    for (int word = 0; word < kDescriptorWords; ++word) out(at, word) = words[word] * 15;
    if (!side.shows(voxel)) out(at) = kMissingBit;
  }
};

/// Twice the number of the fixed structure at a voxel, and 1 more if the field takes it into its partner. It is 0 where
/// there is no structure, or where the moving image ends.
struct FindPartners {
  LabelSide fixed, moving;
  Int3 first;
  FloatsIn field;
  View<std::uint32_t> out;

  VM_INLINE void operator()(Int3 at) const {
    const Float3 voxel = (first + at).as<float>(),
                 moved = voxel + field_under(field, at.as<float>()) * moving.voxels_per_node;
    const std::uint32_t own = moving.shows(moved) ? fixed.at(voxel) : 0;
    out(at) = own == 0 ? 0 : 2 * (own >> kLabelCodeBits) + std::uint32_t(moving.at(moved) == own);
  }
};

/// The eight labels around a place.
struct LabelCell {
  std::uint32_t corners[8];
  Float3 shares;

  VM_INLINE LabelCell(const LabelSide& side, Float3 voxel) {
    const Float3 place = side.labels.label_from_voxel(voxel) / side.stride.as<float>();
    const Int3 cell = LabelView::below(place);
    shares = place - cell.as<float>();
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner)
      corners[corner] = side.labels((cell + cell_member({}, corner)) * side.stride);
  }

  /// The interpolated image of one label, and its gradient by the fixed image's voxels.
  VM_INLINE float share_of(std::uint32_t label, const LabelSide& side, Float3& gradient) const {
    float share = 0;
    Float3 slopes;
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const Float3 signs = cell_member({}, corner).as<float>() * 2.0F - 1.0F;
      const Float3 weights = (shares - 0.5F) * signs + 0.5F;
      const float counts = corners[corner] == label ? 1.0F : 0.0F;
      share += counts * weights.x * weights.y * weights.z;
      slopes += Float3{weights.y * weights.z, weights.z * weights.x, weights.x * weights.y} * signs * counts;
    }
    gradient = side.labels.label_from_voxel.linear.transposed() * (slopes / side.stride.as<float>());
    return share;
  }
};

/// Adds, in place, the NormalEquations of the squared differences of all labels' images in each cell of 2×2×2 voxels.
struct AddLabelEquations {
  LabelSide fixed, moving;
  Int3 first;
  FloatsIn field;
  float weight;
  FloatsOut equations;

  VM_INLINE void operator()(Int3 cell) const {
    const Float3 middle = (first + cell * 2).as<float>() + 0.5F;
    const Float3 shift = field.data == nullptr ? Float3{} : field.vector(cell);
    const Float3 in_fixed = middle + shift * fixed.voxels_per_node, in_moving = middle + shift * moving.voxels_per_node;
    if ((is_uniform(fixed, in_fixed) && is_uniform(moving, in_moving)) || !fixed.shows(in_fixed) ||
        !moving.shows(in_moving))
      return;
    NormalEquations sum{};
    // Four voxels at the corners of a tetrahedron say nearly as much as all eight.
    for (int member = 0; member < 4; ++member) {
      const Int3 at = cell * 2 + Int3{member % 2, member / 2, (member + member / 2) % 2};
      const Float3 own = field_under(field, at.as<float>()), voxel = (first + at).as<float>();
      add_voxel({fixed, voxel + own * fixed.voxels_per_node}, {moving, voxel + own * moving.voxels_per_node}, sum);
    }
    (NormalEquations::load({equations.data, equations.size}, cell) + sum * (weight / 4)).store(equations, cell);
  }

  VM_INLINE static bool is_uniform(const LabelSide& side, Float3 voxel) {
    const Float3 middle = side.labels.label_from_voxel(voxel);
    const std::uint32_t label = side.labels.nearest(middle);
    bool is_same = true;
    VM_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const Float3 offset = cell_member({}, corner).as<float>() * 2.0F - 1.0F;
      is_same &= side.labels.nearest(middle + side.labels.label_from_voxel.linear * offset) == label;
    }
    return is_same;
  }

  /// Each label among the corners of both cells, once.
  VM_INLINE void add_voxel(const LabelCell& of_fixed, const LabelCell& of_moving, NormalEquations& sum) const {
    for (unsigned waiting = 0xFFFF; waiting != 0;) {
      std::uint32_t label = 0;
      VM_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        label = (waiting >> corner & 1) != 0 ? of_fixed.corners[corner] : label;
        label = (waiting >> corner & 256) != 0 ? of_moving.corners[corner] : label;
      }
      VM_UNROLL
      for (int corner = 0; corner < 8; ++corner)
        waiting &= ~((unsigned(of_fixed.corners[corner] == label) | unsigned(of_moving.corners[corner] == label) << 8)
                     << corner);
      Float3 fixed_gradient, moving_gradient;
      const float residual =
          of_fixed.share_of(label, fixed, fixed_gradient) - of_moving.share_of(label, moving, moving_gradient);
      // The mean of both, for a node, which is two voxels long.
      const Float3 gradient = fixed_gradient + moving_gradient;
      sum = sum + NormalEquations{Symmetric<float>::outer(gradient), gradient * residual};
    }
  }
};

VM_STAGE(DescribeLabels);
VM_STAGE(FindPartners);
VM_STAGE(AddLabelEquations);

}  // namespace volmatch
