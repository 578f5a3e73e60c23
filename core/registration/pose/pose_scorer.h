// Scores poses of one volume, the part, in the other, the whole, by the agreement of their features at one cell size.
#pragma once

#include "core/registration/pose/feature_image.h"
#include "core/registration/pose/scored_pose.h"

namespace volmatch {

struct PackedFeature;

/// The root of the mean squared distance between where two maps put a body of this extent.
inline double distance_between(const Affine& a, const Affine& b, const Extent& body) {
  const Mat3<double> apart = a.linear - b.linear;
  const Double3 shift = apart * body.middle + a.offset - b.offset;
  return std::sqrt(dot(shift, shift) + squared_scale(apart) * dot(body.spread, body.spread));
}

class PoseScorer {
 public:
  /// `points` lie around the middle of `body`, and there is a multiple of kPointsInGroup. It works where `features`
  /// are.
  PoseScorer(const Floats& points, const Extent& body, const Floats& features, const Grid& cells);
  ~PoseScorer();

  static constexpr int kPointsInGroup = 64;

  Executor& executor() const { return points_.executor(); }
  double cell() const { return least(cells_.spacing()); }
  /// Scores poses that lie in the executor's memory, and moves them uphill in a round for each of `steps`, which are
  /// in cells. Only one that scales already is scaled further. It does not wait for the executor.
  void climb(std::span<ScoredPose> poses, std::span<const double> steps, bool turns) const;

 private:
  Extent body_;
  Grid cells_;
  Image<PackedFeature> features_;
  Floats points_;
};

}  // namespace volmatch
