// How far the outlines of two label maps lie from each other.
#pragma once

#include <map>

#include "core/fields/regions.h"

namespace volmatch {

/// A label's surface is its voxels that have a face on another value or on the volume's border. The statistics are of
/// the distances from each surface voxel's centre to the nearest of the other map, of both maps together.
struct SurfaceDistance {
  double mean, hausdorff_95, hausdorff;
};

/// For each label that both have. They share one grid, and hold whole numbers. Each is freed once its surfaces are
/// known, which leaves room for the search.
std::map<Label, SurfaceDistance> surface_distances(Volume a, Volume b);

}  // namespace volmatch
