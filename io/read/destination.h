// Where decoded values go.
#pragma once

#include <functional>
#include <span>

#include "core/volume.h"
#include "io/read/value_map.h"

namespace volmatch::io {

/// The place of one channel of one frame.
struct Destination {
  /// Null if it is not wanted.
  Volume* volume = nullptr;
  int component = 0;

  explicit operator bool() const { return volume != nullptr; }
  bool operator==(const Destination&) const = default;

  /// Maps every `stride`th number of `stored`, and puts it into the voxels from `first_voxel` on.
  void put(std::span<const std::byte> stored, PixelType type, const ValueMap& map, std::int64_t first_voxel,
           int stride = 1) const;
};

/// Called from many threads.
using Destinations = std::function<Destination(int frame, int channel)>;

}  // namespace volmatch::io
