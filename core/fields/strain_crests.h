// The middle of a jump: where a field is far steeper than on either side, and only briefly.
#pragma once

#include <limits>

#include "core/fields/field_gradient.h"

namespace volmatch {

/// How far from a crest, in voxels, the field counts as being beside the jump.
constexpr int kFlankDistance = 5;

VM_INLINE float frobenius_norm(const Mat3<float>& m) {
  return std::sqrt(dot(m.x, m.x) + dot(m.y, m.y) + dot(m.z, m.z));
}

struct Crest {
  Int3 at;
  /// A unit vector across the jump, in voxel indices.
  Float3 normal;
  /// The slopes on the two sides.
  Mat3<float> flanks[2];
  /// How far the crest's slope rises above theirs, and how much they vary by themselves.
  float height, scatter;

  /// How much `slope` differs from the more similar flank's.
  float excess(const Mat3<float>& slope) const {
    return lesser(frobenius_norm(slope - flanks[0]), frobenius_norm(slope - flanks[1]));
  }
};

/// Slopes are derivatives by the voxel index. It runs on the processor that holds the field.
class CrestFinder {
 public:
  /// `field` and `regions` are whole, and lie on `grid`.
  CrestFinder(const Window<const Float3>& field, const RegionVoxels& regions, const Grid& grid)
      : slope_{field, regions, {}},
        axes_(grid.physical_from_index.linear.as<float>()),
        spacing_(grid.spacing().as<float>()) {}

  VM_INLINE Mat3<float> slope(Int3 at) const { return slope_.by_index(at); }
  /// 0 outside the field.
  VM_INLINE int region(Int3 at) const { return slope_.field.holds(at, at) ? slope_.region_at(at) : 0; }

  /// Whether the voxel's region goes on far enough to both sides for a jump to be told there.
  VM_INLINE bool has_flanks(Int3 at, Float3 normal) const {
    constexpr int kEnd = kFlankDistance + kFlankLength - 1;
    return region(along(at, normal, kEnd)) == region(at) && region(along(at, normal, -kEnd)) == region(at);
  }

  /// Returns whether the voxel is a crest, and describes it if so.
  VM_INLINE bool find_crest(Int3 at, Crest& crest) const {
    Float3 normal;
    if (region(at) == 0 || !guess_normal(at, normal) || !has_flanks(at, normal)) return false;
    crest = {at, normal, {}, 0, 0};
    Float3 jump;
    for (int side = 0; side < 2; ++side) {
      const int sign = 2 * side - 1;
      Mat3<float> slopes[kFlankLength], sum = Mat3<float>::diagonal({});
      for (int index = 0; index < kFlankLength; ++index) {
        const Int3 place = along(at, normal, sign * (kFlankDistance + index));
        if (region(place) != region(at)) return false;
        sum = sum + (slopes[index] = slope(place));
      }
      crest.flanks[side] = sum * (1.0F / kFlankLength);
      crest.scatter += frobenius_norm(slopes[0] - slopes[kFlankLength - 1]) / 2;
      // Each side is continued to the crest.
      const Int3 foot = along(at, normal, sign * kFlankDistance);
      jump += (slope_.field(foot) + crest.flanks[side] * (at - foot).as<float>()) * float(sign);
    }
    return is_jump(crest, slope(at), jump, length(axes_ * normal));
  }

 private:
  /// The least jump, in voxels.
  static constexpr float kLeastJump = 0.5F;
  /// In voxels. A ramp's width is its jump over its steepest slope: 3 for a linear one of 3 voxels.
  static constexpr float kWidestRamp = 4;
  /// A flank's slope is the mean over so many voxels.
  static constexpr int kFlankLength = 3;
  /// As shares of the crest's height. They keep the ripples of a rough field, as between two subjects, from counting.
  static constexpr float kMostScatter = 0.3F, kMostStray = 0.3F, kMostFlankDifference = 0.4F;
  /// Between the first guess of the normal, along which the flanks lie, and the one that the slopes give.
  static constexpr float kLeastCosine = 0.8F;

  VM_INLINE static Int3 along(Int3 at, Float3 normal, int distance) {
    const Float3 way = normal * float(distance);
    // std::round would be a call.
    const auto rounded = [](float value) { return int(value + std::copysign(0.49999997F, value)); };
    return at + Int3{rounded(way.x), rounded(way.y), rounded(way.z)};
  }

  VM_INLINE Mat3<float> slope_over(Int3 at, int reach) const {
    const Window<const Float3>& field = slope_.field;
    if (field.holds(at - reach, at + reach)) return slope_.differences(at, reach) * (0.5F / float(reach));
    Mat3<float> slope;
    for (int axis = 0; axis < 3; ++axis) {
      const int back = lesser(reach, at[axis]), forth = lesser(reach, field.size[axis] - 1 - at[axis]);
      const Int3 step = Int3::unit(axis);
      slope[axis] = (field(at + step * forth) - field(at - step * back)) * (1 / float(greater(back + forth, 1)));
    }
    return slope;
  }

  /// False for most voxels, and at little cost: their slope is that over a longer way.
  VM_INLINE bool guess_normal(Int3 at, Float3& normal) const {
    constexpr int kReach = 4;
    constexpr float kLeastRise = kLeastJump / kWidestRamp - kLeastJump / (2 * kReach);
    const Mat3<float> rise = slope_over(at, 1) - slope_over(at, kReach);
    const Float3 squares{dot(rise.x, rise.x), dot(rise.y, rise.y), dot(rise.z, rise.z)};
    if (!(greatest(squares) > squared(0.5F * kLeastRise * least(spacing_)))) return false;
    const int steepest = greatest_axis(squares);
    const Float3 way = rise.transposed() * rise[steepest];
    const float size = length(way);
    normal = way / size;
    return size >= std::numeric_limits<float>::min() && size <= std::numeric_limits<float>::max();
  }

  /// Sets the crest's height and corrects its normal. `voxel` is a voxel's length across it.
  VM_INLINE static bool is_jump(Crest& crest, const Mat3<float>& slope, Float3 jump, float voxel) {
    const float size = length(jump);
    const Mat3<float> rise = slope - (crest.flanks[0] + crest.flanks[1]) * 0.5F,
                      change = crest.flanks[1] - crest.flanks[0];
    const Float3 way = jump / size, steepness = rise.transposed() * way, guess = crest.normal;
    // On a ramp the field changes only in the direction of the jump.
    const float stray = frobenius_norm(rise - Mat3<float>{way * steepness.x, way * steepness.y, way * steepness.z});
    crest.normal = steepness / length(steepness);
    // Above both flanks, or it is only the border between two strains.
    const float height = crest.height = length(steepness) - std::abs(dot(way, change * crest.normal)) / 2;
    // Central differences make even a step two voxels wide, so a ramp of less than one is a spike.
    return size >= kLeastJump * voxel && size >= height && size <= kWidestRamp * height &&
           dot(crest.normal, guess) >= kLeastCosine && crest.scatter <= kMostScatter * height &&
           stray <= kMostStray * height && frobenius_norm(change) <= kMostFlankDifference * height;
  }

  FieldGradient slope_;
  Mat3<float> axes_;
  Float3 spacing_;
};

}  // namespace volmatch
