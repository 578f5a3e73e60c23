// The last steps of a pair or a brick: how good the fit is, and what goes to the sinks.
#pragma once

#include "core/registration/fit/fit.h"
#include "core/registration/output/thinned_output.h"
#include "core/registration/report.h"
#include "core/registration/terms/normal_equations.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {

struct Quality {
  Agreement before{}, after{};
  /// Means over the structure.
  double unsupported = 1, typical_error = 0, resolution = 0;
  double log_jacobian = 0, squared_log_jacobian = 0;
  /// The covariance of the error along x, y and z, in squared working voxels.
  Symmetric<double> covariance{};

  /// That of another part of the volume.
  void add(const Quality& other);
  /// Needs the report's verdict.
  void state_in(Report& report) const;
};

/// On the nodes of level 1, in the store. Each is empty if no sink takes it.
struct QualityMaps {
  Floats confidence{}, errors{}, axis_errors{};

  /// For volumes that did not match.
  void forget_errors();
};

struct Assessment {
  Quality quality;
  QualityMaps maps;
};

/// Adds what the steps of `fit` did.
void describe_steps(const Fit& fit, Decisions& decisions);

/// Says how well `fit` matches: over the nodes of level 1 that are `counted`, and at each node.
Assessment assess(const ImagePair& pair, const Fit& fit, float smoothness, const Box& counted, const Sinks& sinks);

class Outputs {
 public:
  /// Which voxels of a sink's grid are written, and which others the nodes cover.
  using PartOf = std::function<Tile(const Grid&)>;
  static Tile all_of(const Grid& grid) { return {{{}, grid.size}, {{}, grid.size}}; }

  /// `grid` is that of the dense field. The settings must outlive it.
  Outputs(const Grid& grid, const RegistrationSettings& settings, const Sinks& sinks)
      : grid_(grid), settings_(settings), sinks_(sinks) {}

  const Grid& grid() const { return grid_; }
  const Sinks& sinks() const { return sinks_; }
  /// Repairs the folds of `field`. Parts come after all that lie before them along every axis.
  FieldStatistics write_fields(const Tiler& tiler, NodeField& field, const PartOf& part_of = all_of) const;
  void write_maps(const Tiler& tiler, const QualityMaps& maps, const Grid& nodes, const PartOf& part_of = all_of) const;
  /// For a map with no field.
  FieldStatistics write_linear(const Tiler& tiler, const Affine& linear) const;
  /// For a pair with nothing to compute.
  Report write_trivial(const Tiler& tiler, const Affine& linear, const Verdict& verdict) const;

 private:
  Grid single_node() const { return grid_.cropped({{}, Int3::all(1)}); }

  Grid grid_;
  const RegistrationSettings& settings_;
  Sinks sinks_;
  mutable ThinnedOutput thick_, thinned_;
};

}  // namespace volmatch
