#include "core/fields/on_device.h"

#include <algorithm>

#include "core/available_memory.h"
#include "core/compute/image.h"
#include "core/fields/on_device_stages.h"
#include "core/value_statistics.h"

namespace volmatch {

Volume copy_to_host(Executor& executor, const Volume& volume) {
  require_host_memory(std::int64_t(volume.memory.size()), "a copy of an array that is on a GPU");
  Volume copy(volume.grid, volume.type, volume.components);
  executor.download(copy.memory.data(), volume.memory.data(), volume.memory.size());
  return copy;
}

std::vector<double> sorted_sample(Executor& executor, const Volume& image) {
  return sorted_sample(image.grid.voxels(), [&](int first, int places) {
    const Image<double> values(executor, {places, 1, 1});
    executor.run(values.size(), PickScatteredVoxels{{whole<std::byte>(image), image.type}, first, values});
    return values.download();
  });
}

bool is_finite(Executor& executor, const Volume& field) {
  const Int3 size = field.grid.size;
  const Image<std::uint8_t> marks(executor, {size.x, 1, size.z});
  executor.run(marks.size(), MarkNonFiniteColumns{whole<Float3>(field), marks}, size.y);
  return std::ranges::count(marks.download(), 1) == 0;
}

}  // namespace volmatch
