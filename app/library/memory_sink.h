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

  void write(const Box& slab, const std::function<void(void*)>& fill) override {
    if (pages_ready_.valid()) pages_ready_.get();
    fill(volume_.memory.data() + offset_of(slab.first, volume_.grid.size) * volume_.components * size_of(volume_.type));
  }

 private:
  const Volume& volume_;
  std::future<void> pages_ready_;
};

}  // namespace volmatch
