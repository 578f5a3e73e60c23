// The working voxels: cubes that are as long as the detail that both volumes hold.
#pragma once

#include "core/compute/tiler.h"
#include "core/progress.h"
#include "core/registration/prepare/scan.h"

namespace volmatch {

/// From a grid to its working grid: boxes of `shrink` voxels are averaged, and these are resampled to `stretch` times
/// their length.
struct Sampling {
  Int3 shrink = Int3::all(1);
  Double3 stretch = Double3::all(1);
  int blur = 0;                   ///< Passes of smoothing, against heavy noise.
  float softening = 0;            ///< For the Resampling of thick slices.
  bool lacks_background = false;  ///< Whether the scan's background counts as missing.
  /// Whether the camera's pattern is subtracted.
  bool lacks_pattern = false;

  Grid shrunk(const Grid& grid) const { return grid.scaled(shrink.as<double>()); }
  Grid working(const Grid& grid) const { return shrunk(grid).scaled(stretch); }
  /// For working voxels that are 2^levels times as long.
  Sampling coarser(int levels) const;
  bool operator==(const Sampling&) const = default;
};

struct PairSampling {
  double spacing;
  Sampling fixed, moving;
  /// Whether the working voxels are longer than either volume's because both are oversampled.
  bool is_averaged = false;

  /// `detail` is the length of the finest detail in either volume, or 0 if it is not known.
  /// The moving working voxels are `magnification` times as long as the fixed ones, which `spacing` is the side of.
  static PairSampling choose(const Grid& fixed, Grid moving, double detail, const Tuning& tuning,
                             double magnification = 1);
  static PairSampling choose(const Scan& fixed, const Scan& moving, const Tuning& tuning, double magnification = 1,
                             double longest_voxel = std::numeric_limits<double>::infinity());
};

/// The shortest side of a voxel, among the axes that have more than one.
double finest_spacing(const Grid& grid);

/// The scan's voxels that a box of its working image is made from, or a few more.
Box voxels_under(const Scan& scan, const Sampling& sampling, const Box& box);

/// A box of a scan's working image, on the device, with values of about -1 to 1.
Floats load_working_image(const Tiler& tiler, const Scan& scan, const Sampling& sampling, const Box& box,
                          const Progress& progress);

}  // namespace volmatch
