// A source that is small enough is read once, and then costs nothing however often it is asked.
#pragma once

#include "core/volume_source.h"

namespace volmatch {

class HeldSource final : public VolumeSource {
 public:
  /// Answers only within `box`, and holds that if it has at most `most_voxels`. `source` must outlive it.
  HeldSource(const VolumeSource& source, const Box& box, double most_voxels) : source_(source), first_(box.first) {
    if (double(count(box.size)) <= most_voxels) voxels_ = source.read(box, *buffer_);
  }

  bool is_held() const { return voxels_.data != nullptr; }
  const ArrayRef& voxels() const { return voxels_; }
  const Grid& grid() const override { return source_.grid(); }
  PixelType type() const override { return source_.type(); }
  ArrayRef read(const Box& box, HostMemory& buffer) const override {
    return is_held() ? voxels_.cropped({box.first - first_, box.size}) : source_.read(box, buffer);
  }

 private:
  const VolumeSource& source_;
  Int3 first_;
  std::shared_ptr<HostMemory> buffer_ = std::make_shared<HostMemory>();
  ArrayRef voxels_;
};

}  // namespace volmatch
