// Collects a result in an array in host memory.
#pragma once

#include "core/volume_source.h"

namespace volmatch {

/// Fills a packed array, which must outlive it.
class ArraySink : public VolumeSink {
 public:
  ArraySink(void* data, PixelType type, Int3 size, int components)
      : widened_{components, 1, 1}, whole_(ArrayRef::packed(data, type, size * widened_)) {}

  void write(const Box& box, const std::function<void(void*)>& fill) override {
    const ArrayRef place = whole_.cropped({box.first * widened_, box.size * widened_});
    if (place.size.x == whole_.size.x && place.size.y == whole_.size.y) return fill(place.data);
    packed_.resize(place.bytes());
    fill(packed_.data());
    place.scatter(packed_.data(), 0, place.bytes());
  }

 private:
  Int3 widened_;  ///< A voxel's components count as further columns.
  ArrayRef whole_;
  HostMemory packed_;
};

}  // namespace volmatch
