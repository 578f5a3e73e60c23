// The exhaustive search for the pose: every turn and every shift, on a few thousand cells.
#pragma once

#include "core/registration/pose/pose_scorer.h"

namespace volmatch {

struct WideSearch {
  const Pyramid &part, &whole;
  Extent part_extent, whole_extent;
  const Tuning& tuning;
  bool turns, scales;

  /// As short as the time allows.
  double cell() const;
  /// For each weight of outlines, the best shift for each turn and for its mirror image. Scores compare only within one
  /// such list.
  std::vector<std::vector<ScoredPose>> run(const std::vector<float>& flat_weights) const;
  /// The part's radius of gyration, or less if it is so elongated that cells would be as long as it is wide.
  double body_radius() const;

 private:
  std::vector<Mat3<double>> linear_maps(double cell) const;
  std::vector<Floats> draw_points(Executor& executor, double cell, const std::vector<float>& flat_weights) const;
  /// The cells of the whole that the part's middle visits.
  Box shifts(const Grid& cells) const;
};

}  // namespace volmatch
