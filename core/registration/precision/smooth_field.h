// A field as a linear filter of what the images say: a thin-plate spline with a knot at every fourth voxel.
#pragma once

#include <optional>

#include "core/compute/tiler.h"
#include "core/registration/terms/evidence.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

class SmoothField {
 public:
  /// Knots cannot follow a shorter wave, in voxels.
  static constexpr double kFinestResolution = 12;

  /// `nodes` is on level 1. `jumps` is on level 2, and positive near a proved jump; it must outlive this.
  SmoothField(const Floats& nodes, const Floats& jumps, const Tuning& tuning);

  /// On level 1. Near a jump, each node stays on the side where `before` has it.
  Floats nodes(const Floats& before) const;
  /// Starts from other nodes.
  void replace(const Floats& nodes);

  /// Follows `equations`, which are about the present field, and keeps 90% of a wave that is `resolution` voxels long.
  /// If that is empty it follows from the equations, and grows with `smoothness`. Where the forces that are left exceed
  /// those of noise by `distrust` times the usual limit, the field yields and keeps shorter waves too. If that is
  /// empty, it never does. Returns how many voxels the field has moved.
  double follow(Floats equations, std::optional<float> distrust, std::optional<double> resolution, float smoothness);

  /// These need `follow`.
  /// Whether it has yielded so far somewhere that the knots are too far apart to follow.
  bool needs_nodes() const { return needs_nodes_; }
  /// There, moves each of a tile's nodes by itself, under the same penalty. `equations` are about `nodes`.
  Floats follow_nodes(const Floats& equations, const Floats& nodes, const Tile& tile, const Tiler& tiler) const;
  /// For each knot: the share of the penalty that has not yielded.
  const Floats& held() const { return held_; }
  double resolution() const { return resolution_; }
  Evidence take_evidence() { return std::move(evidence_); }

 private:
  const Floats& jumps_;
  const Tuning& tuning_;
  Floats knots_;
  Floats held_;
  Evidence evidence_;
  double resolution_ = 0;
  float damping_ = 0;
  bool needs_nodes_ = false;
};

}  // namespace volmatch
