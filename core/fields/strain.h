// How a field stretches and shears, in physical axes.
#pragma once

#include "core/fields/regions.h"
#include "core/fields/strain_measure.h"
#include "core/fields/tally.h"
#include "core/fields/workspace.h"

namespace volmatch {

struct StrainOptions {
  StrainMeasure measure = StrainMeasure::kGreen;
  /// The gauge length: the gradient is averaged over a cube of so many voxels a side.
  int window = 1;
  /// On the field's grid. Each is a body of its own, and outside them the strain is NaN.
  const Regions* regions = nullptr;
  /// Whether a jump counts as strain. Otherwise it parts the field as a region's border does, and the voxels on its
  /// ramp get the strain of the nearer side.
  bool across_jumps = false;
  bool with_statistics = true;
};

struct Strain {
  /// float32, on the field's grid.
  Volume volume;
  /// Over all regions together, and for each of them.
  std::vector<Tally> components;
  std::vector<std::vector<Tally>> by_region;
  std::int64_t ramp_voxels = 0;
};

Strain measure_strain(const Workspace& workspace, const Volume& field, const StrainOptions& options = {});

/// Likewise into `room`, which becomes the result's volume. Without statistics, it may have room for all nine entries
/// of a tensor. The field may be on the device. If so, `room` may be too, and then gets no statistics. A field that has
/// jumps is copied to the host, where their ramps are traced.
Strain measure_strain(const Workspace& workspace, const Volume& field, Volume room, const StrainOptions& options);

}  // namespace volmatch
