// Where a registration's voxels come from, and where its results go, a box at a time.
#pragma once

#include <functional>

#include "core/array_ref.h"
#include "core/volume.h"

namespace volmatch {

class VolumeSource {
 public:
  virtual ~VolumeSource() = default;

  virtual const Grid& grid() const = 0;
  virtual PixelType type() const = 0;
  /// A source that does not hold the voxels puts them into `buffer`. Any thread may call this.
  virtual ArrayRef read(const Box& box, HostMemory& buffer) const = 0;
};

/// The voxels must outlive it.
class ArraySource final : public VolumeSource {
 public:
  ArraySource(const Grid& grid, const ArrayRef& voxels) : grid_(grid), voxels_(voxels) {}
  explicit ArraySource(const Volume& volume)
      : ArraySource(volume.grid, ArrayRef::packed(volume.memory.data(), volume.type, volume.grid.size)) {}

  const Grid& grid() const override { return grid_; }
  PixelType type() const override { return voxels_.type; }
  ArrayRef read(const Box& box, HostMemory& /*buffer*/) const override { return voxels_.cropped(box); }

 private:
  Grid grid_;
  ArrayRef voxels_;
};

/// A box of another source, which must outlive it.
class CroppedSource final : public VolumeSource {
 public:
  CroppedSource(const VolumeSource& whole, const Box& box)
      : whole_(whole), first_(box.first), grid_(whole.grid().cropped(box)) {}

  const Grid& grid() const override { return grid_; }
  PixelType type() const override { return whole_.type(); }
  ArrayRef read(const Box& box, HostMemory& buffer) const override {
    return whole_.read({first_ + box.first, box.size}, buffer);
  }

 private:
  const VolumeSource& whole_;
  Int3 first_;
  Grid grid_;
};

class VolumeSink {
 public:
  virtual ~VolumeSink() = default;

  /// Has `fill` put the packed voxels of `box` at an address of the sink's choosing. Boxes have any shape and come in
  /// any order, on one thread at a time. A voxel may come again, and then its last value holds.
  virtual void write(const Box& box, const std::function<void(void*)>& fill) = 0;
};

}  // namespace volmatch
