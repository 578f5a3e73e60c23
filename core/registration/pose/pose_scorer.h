// Scores poses of one volume, the part, in the other, the whole, by the agreement of their features at one cell size.
#pragma once

#include "core/registration/pose/feature_image.h"

namespace volmatch {

struct PackedFeature;

struct ScoredPose {
  Affine map;  ///< From the part to the whole. It may scale or mirror.
  /// The correlation of the features times the root of the part's share that overlaps, which chance is as likely to
  /// reach at any overlap.
  double score = 0;

  bool mirrors() const { return map.linear.determinant() < 0; }
  bool scales() const { return std::abs(std::abs(map.linear.determinant()) - 1) > 3e-4; }
  double scale() const { return std::cbrt(std::abs(map.linear.determinant())); }
};

/// A table of the poses as they act on feature points around `middle`.
Floats placements_of(Executor& executor, std::span<const ScoredPose> poses, const Affine& cell_from_physical,
                     Double3 middle);

/// The root of the mean squared distance between where two maps put a body of this extent.
double distance_between(const Affine& a, const Affine& b, const Extent& body);

class PoseScorer {
 public:
  PoseScorer(const Pyramid& part, const Pyramid& whole, const Extent& extent, double cell, int points,
             const Tuning& tuning);
  ~PoseScorer();

  double cell() const { return cell_; }
  void score(std::vector<ScoredPose>& poses) const;
  /// Moves each pose uphill, by about a cell at most in each round, and scores it. Only one that scales already is
  /// scaled further.
  void climb(std::vector<ScoredPose>& poses, int rounds, bool turns) const;

 private:
  Extent extent_;
  Grid cells_;
  double cell_, step_;
  Image<PackedFeature> features_;
  Image<FeaturePoint> points_;
  double squares_ = 0;
};

}  // namespace volmatch
