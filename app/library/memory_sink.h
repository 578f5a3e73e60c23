// Collects a result in a volume in host memory.
#pragma once

#include <future>

#include "core/compute/executor.h"
#include "core/volume_source.h"

namespace volmatch {

class MemorySink final : public VolumeSink {
 public:
  MemorySink(const Volume& volume, const Executor& executor)
      : volume_(volume),
        // The host has little else to do while a GPU works.
        pages_ready_(std::async(executor.shares_host_memory() ? std::launch::deferred : std::launch::async,
                                [&volume] { volume.memory.touch(); })) {}

  void write(const Box& box, const std::function<void(void*)>& fill) override {
    if (pages_ready_.valid()) pages_ready_.get();
    // A voxel's components count as further columns.
    const Int3 size = volume_.grid.size, widened{volume_.components, 1, 1};
    const ArrayRef place = ArrayRef::packed(volume_.memory.data(), volume_.type, size * widened)
                               .cropped({box.first * widened, box.size * widened});
    if (box.size.x == size.x && box.size.y == size.y) return fill(place.data);
    const HostMemory packed(place.bytes());
    fill(packed.data());
    place.scatter(packed.data(), 0, packed.size());
  }

 private:
  const Volume& volume_;
  std::future<void> pages_ready_;
};

}  // namespace volmatch
