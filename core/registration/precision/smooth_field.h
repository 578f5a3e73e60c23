// A field as a linear filter of what the images say: a thin-plate spline with a knot at every fourth voxel.
#pragma once

#include <optional>

#include "core/compute/tiler.h"
#include "core/registration/terms/evidence.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

/// The shortest wave that keeps 90% of its height, in working voxels.
struct FilterWidth {
  /// If it is empty, it follows from `clean_resolution`, the texture and the noise.
  std::optional<double> resolution{};
  /// The resolution where the texture is far stronger than the noise.
  double clean_resolution = 0;
};

/// The bending penalty is relaxed where the forces that the fit leaves are stronger than noise makes them.
struct Yielding {
  /// A factor on the force that noise is allowed to give.
  float distrust = 1;
  /// Whether the forces at the usual place are noise, however strong they are.
  bool is_noise_strong = false;
};

class SmoothField {
 public:
  /// Knots cannot follow a shorter wave, in voxels.
  static constexpr double kFinestResolution = 12;

  /// `nodes` is on level 1. `jumps` is on level 2, and positive near a proved jump; it must outlive this.
  SmoothField(const Floats& nodes, const Floats& jumps, const FilterWidth& filter, const Tuning& tuning);

  /// On level 1. Near a jump, each node stays on the side where `before` has it.
  Floats nodes(const Floats& before) const;
  /// Starts again from `nodes`, with the bending penalty relaxed nowhere.
  void replace(const Floats& nodes);

  /// Follows `equations`, which are about the present field. Without `yielding` the penalty stays as it is. Returns how
  /// many voxels the field has moved.
  double follow(Floats equations, const std::optional<Yielding>& yielding);

  // The members below need `follow`.

  /// Whether the penalty is so relaxed somewhere that the knots are too far apart for the waves that it lets through.
  bool needs_nodes() const { return needs_nodes_; }
  /// At such places, moves each of a tile's nodes by itself, under the same penalty. `equations` are about `nodes`.
  Floats follow_nodes(const Floats& equations, const Floats& nodes, const Tile& tile, const Tiler& tiler) const;
  /// For each knot: the share of the penalty that has not yielded.
  const Floats& held() const { return held_; }
  double resolution() const { return resolution_; }
  Evidence take_evidence() { return std::move(evidence_); }

 private:
  const Floats& jumps_;
  FilterWidth filter_;
  const Tuning& tuning_;
  Floats knots_;
  Floats held_;
  Evidence evidence_;
  double resolution_ = 0;
  float damping_ = 0;
  bool needs_nodes_ = false;
};

}  // namespace volmatch
