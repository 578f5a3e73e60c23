#include "io/write/output_voxels.h"

#include <cstring>

#include "io/conventions.h"

namespace volmatch::io {

OutputVoxels::OutputVoxels(const Volume& volume, Quantity quantity)
    : volumes_(&volume, 1),
      shape_{.channels = is_tensor() ? int(kSymmetricEntries.size()) : volume.components},
      quantity_(std::move(quantity)) {}

OutputVoxels::OutputVoxels(const Series& series) : volumes_(series.volumes), shape_(series.shape) {}

std::string OutputVoxels::name() const {
  if (!quantity_.name.empty()) return quantity_.name;
  return is_displacement() ? kDisplacementName : is_tensor() ? "tensor" : "image";
}

std::vector<std::string> OutputVoxels::channel_names() const {
  if (is_tensor()) return {"xx", "xy", "xz", "yx", "yy", "yz", "zx", "zy", "zz"};
  return shape_.channels > 1 ? quantity_.components : std::vector<std::string>();
}

std::span<const std::byte> OutputVoxels::gather(const Stretch& stretch, std::vector<std::byte>& scratch) const {
  const int first = shape_.index_of(stretch.frame, stretch.first_channel);
  const std::int64_t voxel_bytes = std::int64_t{stretch.channels} * size_of(type());
  if (stretch.channels == components() && !loader_) {
    return volumes_[first / components()].as<std::byte>().subspan(stretch.first_voxel * voxel_bytes,
                                                                  stretch.voxels * voxel_bytes);
  }
  scratch.resize(stretch.voxels * voxel_bytes);
  if (loader_) {
    loader_(stretch, scratch);
    return scratch;
  }
  for (int channel = 0; channel < stretch.channels; ++channel) {
    const int index = is_tensor() ? kSymmetricEntries[first + channel] : first + channel;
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
