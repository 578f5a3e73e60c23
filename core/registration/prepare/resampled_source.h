// A volume as it lies on another volume's grid.
#pragma once

#include "core/volume_source.h"

namespace volmatch {

/// Interpolates linearly, a box at a time. What `source` does not cover is missing. It must outlive this, and have its
/// voxels on the host.
class ResampledSource final : public VolumeSource {
 public:
  ResampledSource(const VolumeSource& source, const Grid& grid) : source_(source), grid_(grid) {}

  const Grid& grid() const override { return grid_; }
  PixelType type() const override { return PixelType::kFloat32; }
  ArrayRef read(const Box& box, HostMemory& buffer) const override;

 private:
  const VolumeSource& source_;
  Grid grid_;
};

}  // namespace volmatch
