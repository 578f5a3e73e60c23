// A volume or a series, as the writers see it.
#pragma once

#include "core/fields/tensor.h"
#include "io/write_volume.h"

namespace volmatch::io {

class OutputVoxels {
 public:
  /// Its components count as channels. A symmetric tensor gets all nine: every reader has its own order for six.
  OutputVoxels(const Volume& volume, Quantity quantity);
  explicit OutputVoxels(const Series& series);

  const Grid& grid() const { return volumes_[0].grid; }
  PixelType type() const { return volumes_[0].type; }
  const SeriesShape& shape() const { return shape_; }
  bool is_displacement() const { return components() == 3 && quantity_.components.empty(); }
  bool is_tensor() const { return components() == kSymmetricComponents; }
  std::string name() const;
  /// Empty unless the channels are the components of a tensor or of a named quantity.
  std::vector<std::string> channel_names() const;
  std::int64_t bytes() const { return grid().voxels() * shape_.volumes() * size_of(type()); }

  struct Stretch {
    int frame = 0;
    int first_channel = 0;
    int channels = 1;
    std::int64_t first_voxel = 0;
    std::int64_t voxels = 0;
  };
  /// For a volume whose voxels are not in its memory. Fills the span as `gather` would.
  using Loader = std::function<void(const Stretch&, std::span<std::byte>)>;
  void load_with(Loader loader) { loader_ = std::move(loader); }
  /// With each voxel's channels together. Uses `scratch` unless they lie so in memory.
  std::span<const std::byte> gather(const Stretch& stretch, std::vector<std::byte>& scratch) const;

 private:
  /// Of each volume, so 1 for a series with any number of channels.
  int components() const { return volumes_[0].components; }

  std::span<const Volume> volumes_;
  SeriesShape shape_;
  Quantity quantity_;
  Loader loader_;
};

}  // namespace volmatch::io
