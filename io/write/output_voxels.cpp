#include "io/write/output_voxels.h"

#include <cstring>

namespace volmatch::io {

OutputVoxels::OutputVoxels(const Volume& volume) : volumes_(&volume, 1), shape_{.channels = volume.components} {}

OutputVoxels::OutputVoxels(const Series& series) : volumes_(series.volumes), shape_(series.shape) {}

std::span<const std::byte> OutputVoxels::gather(const Stretch& stretch, std::vector<std::byte>& scratch) const {
  const int first = shape_.index_of(stretch.frame, stretch.first_channel);
  const std::int64_t voxel_bytes = std::int64_t{stretch.channels} * size_of(type());
  if (stretch.channels == components()) {
    return volumes_[first / components()].as<std::byte>().subspan(stretch.first_voxel * voxel_bytes,
                                                                  stretch.voxels * voxel_bytes);
  }
  scratch.resize(stretch.voxels * voxel_bytes);
  for (int channel = 0; channel < stretch.channels; ++channel) {
    const int index = first + channel;
    volumes_[index / components()].visit([&, stride = components(), count = stretch.voxels](auto values) {
      constexpr std::size_t kSize = sizeof(values[0]);
      const auto* start = &values[stretch.first_voxel * stride + index % stride];
      std::byte* target = &scratch[channel * kSize];
      for (std::int64_t at = 0; at < count; ++at) std::memcpy(target + at * voxel_bytes, start + at * stride, kSize);
    });
  }
  return scratch;
}

}  // namespace volmatch::io
