// The mean of volumes on one grid, in memory that does not grow with their number.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "core/volume.h"

namespace volmatch {

/// A value counts only where it is finite. The bytes of the result depend on the order in which volumes are added.
class RunningMean {
 public:
  static constexpr int kMostVolumes = std::numeric_limits<std::uint16_t>::max();

  RunningMean(const Grid& grid, int components, bool with_spread = false);

  void add(const Volume& volume);
  /// It is missing where no volume had a value.
  const Volume& mean() const { return mean_; }
  Volume take_mean() { return std::move(mean_); }
  /// The root-mean-square distance from the mean, as one value a voxel. It needs `with_spread`.
  Volume spread() const;

 private:
  Volume mean_;
  std::vector<std::uint16_t> counts_;
  std::vector<float> squared_deviations_;
};

}  // namespace volmatch
