// An input volume, and the way from its voxels to the float image that is registered.
#pragma once

#include "core/registration/prepare/image_stages.h"
#include "core/registration/prepare/pyramid.h"
#include "core/volume.h"

namespace volmatch {

/// Whole-number changes of resolution that make a grid's voxels about as long as a wanted spacing.
struct Sampling {
  Int3 shrink = Int3::all(1);
  Int3 parts = Int3::all(1);

  static Sampling choose(const Grid& grid, double spacing);
  Grid shrunk(const Grid& grid) const { return grid.scaled(shrink.as<double>()); }
  Grid subdivided(const Grid& shrunk) const { return shrunk.scaled(Double3::all(1) / parts.as<double>()); }
  Grid working(const Grid& grid) const { return subdivided(shrunk(grid)); }
};

/// The shortest side of a voxel, among the axes that have more than one.
double finest_spacing(const Grid& grid);

class Scan {
 public:
  /// `mask` may be null, and may lie on any grid. Voxels where it is zero, or that it does not cover, are missing.
  Scan(const Volume& volume, const Volume* mask);

  const Grid& grid() const { return volume_.grid; }
  /// Whether it has no two different known values.
  bool is_blank() const { return blank_; }

  /// The working image for `box` of the shrunk grid, with values of about -1 to 1. Takes `buffer_bytes` on the way.
  Pyramid load(Executor& executor, const Sampling& sampling, const Box& box, std::int64_t buffer_bytes) const;

 private:
  bool is_in_mask(Int3 voxel) const;
  void choose_intensity_map();
  void import_slab(const Box& voxels, Int3 shrink, Executor& executor, FloatsOut out) const;

  const Volume& volume_;
  const Volume* mask_;
  Affine mask_from_voxel_;
  IntensityMap map_;
  bool blank_ = false;
};

}  // namespace volmatch
