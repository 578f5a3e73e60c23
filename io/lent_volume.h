// Voxels that a program holds in memory. They are read by the rules for files, so an object means what its file means.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/volume_source.h"
#include "io/series.h"

namespace volmatch::io {

struct LentVolume {
  /// One for each channel of each frame, in the order of `SeriesShape::index_of`. All have one grid and type.
  std::vector<std::shared_ptr<const VolumeSource>> volumes;
  SeriesShape shape{};
  /// Whether three channels of floats are certain to be no displacement field.
  bool is_image = false;
  /// The bytes of a NIfTI-1 header in the host's byte order, or empty. It replaces the grid's pose and unit and the
  /// time step, and says what the vectors mean.
  std::string nifti_header{};
};

}  // namespace volmatch::io
