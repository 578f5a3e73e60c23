// A volume or a series, as the writers see it.
#pragma once

#include "io/series.h"

namespace volmatch::io {

class OutputVoxels {
 public:
  /// Its components count as channels.
  explicit OutputVoxels(const Volume& volume);
  explicit OutputVoxels(const Series& series);

  const Grid& grid() const { return volumes_[0].grid; }
  PixelType type() const { return volumes_[0].type; }
  const SeriesShape& shape() const { return shape_; }
  /// 3 for a displacement and 6 for a tensor, but 1 for a series with any number of channels.
  int components() const { return volumes_[0].components; }
  std::int64_t bytes() const { return grid().voxels() * shape_.volumes() * size_of(type()); }

  struct Stretch {
    int frame = 0;
    int first_channel = 0;
    int channels = 1;
    std::int64_t first_voxel = 0;
    std::int64_t voxels = 0;
  };
  /// With each voxel's channels together. Uses `scratch` unless they lie so in memory.
  std::span<const std::byte> gather(const Stretch& stretch, std::vector<std::byte>& scratch) const;

 private:
  std::span<const Volume> volumes_;
  SeriesShape shape_;
};

}  // namespace volmatch::io
