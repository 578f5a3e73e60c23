// The middle of a jump: where a field is far steeper than on either side, and only briefly.
#pragma once

#include <optional>

#include "core/fields/regions.h"
#include "core/fields/strain_stages.h"

namespace volmatch {

/// How far from a crest, in voxels, the field counts as being beside the jump.
constexpr int kFlankDistance = 5;

struct Crest {
  Int3 at;
  /// A unit vector across the jump, in voxel indices.
  Float3 normal;
  /// The slopes on the two sides.
  Mat3<float> flanks[2];
  /// How far the crest's slope rises above theirs, and how much they vary by themselves.
  float height, scatter;

  /// How much `slope` differs from the more similar flank's.
  float excess(const Mat3<float>& slope) const;
};

/// Slopes are derivatives by the voxel index.
class CrestFinder {
 public:
  /// Both must outlive this. `regions` may be null.
  CrestFinder(const Volume& field, const Regions* regions);

  std::optional<Crest> crest_at(Int3 at) const;
  Mat3<float> slope(Int3 at) const { return slope_.by_index(at); }
  /// 0 outside the field.
  int region(Int3 at) const { return slope_.field.holds(at, at) ? slope_.region_at(at) : 0; }
  /// Whether the voxel's region goes on far enough to both sides for a jump to be told there.
  bool has_flanks(Int3 at, Float3 normal) const;

 private:
  std::optional<Float3> likely_normal(Int3 at) const;

  FieldGradient slope_;
  Mat3<float> axes_;
  Float3 spacing_;
};

}  // namespace volmatch
