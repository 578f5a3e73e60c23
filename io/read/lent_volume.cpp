// A program's own voxels, in the form that the reader of each format gives.
#include <tbb/parallel_for.h>

#include "core/geometry/tiling.h"
#include "io/read/formats.h"

namespace volmatch::io {
namespace {

void copy_lent_voxels(const VolumeSource& source, const Destination& destination) {
  // A source may hold each box several times over while it decodes it.
  constexpr std::int64_t kSlabVoxels = 1 << 26;
  const Int3 size = source.grid().size;
  const Volume& target = *destination.volume;
  HostMemory buffer;
  for (const Box& slab : split_into_slabs(size, kSlabVoxels)) {
    const ArrayRef values = source.read(slab, buffer);
    const std::int64_t first = offset_of(slab.first, size), slice_voxels = std::int64_t{size.x} * size.y;
    if (target.components == 1 && target.type == values.type) {
      values.gather(target.memory.data() + first * size_of(values.type), 0, values.bytes());
      continue;
    }
    tbb::parallel_for(0, slab.size.z, [&](int z) {
      std::vector<std::byte> slice(slice_voxels * size_of(values.type));
      values.gather(slice.data(), z * slice.size(), slice.size());
      destination.put(slice, values.type, {}, first + z * slice_voxels);
    });
  }
}

}  // namespace

StoredVolume open_lent(const LentVolume& lent) {
  const VolumeSource& first = *lent.volumes.front();
  StoredVolume stored{.header = {.grid = first.grid(), .type = first.type(), .series = lent.shape, .format = "array"}};
  const auto [x, y, z] = first.grid().size;
  stored.set_size({x, y, z}, lent.shape.channels, lent.shape.frames);
  if (lent.is_image) stored.meaning = Meaning::kChannels;
  if (!lent.nifti_header.empty()) apply_nifti_header(lent.nifti_header, stored);
  stored.decode = [&lent](const Destinations& destinations) {
    for (int index = 0; index < lent.shape.volumes(); ++index) {
      if (const Destination destination = destinations(index / lent.shape.channels, index % lent.shape.channels))
        copy_lent_voxels(*lent.volumes[index], destination);
    }
  };
  return stored;
}

}  // namespace volmatch::io
