// A label map of any size and voxel type, and the structures in it.
#pragma once

#include <memory>
#include <span>

#include "core/compute/image.h"
#include "core/fields/regions.h"
#include "core/volume_source.h"

namespace volmatch {

/// The voxels that have one label.
struct Structure {
  Label label;
  std::int64_t voxels;
  /// Their mean, in space.
  Double3 centre;
  /// The map's voxels around them.
  Box box;
};

/// A number for each voxel of `grid`.
struct LabelImage {
  Image<std::uint32_t> numbers;
  Grid grid;
};

class LabelMap {
 public:
  /// A structure's number has so many bits.
  static constexpr int kNumberBits = 20;

  /// Reads all of it once, a slab at a time. Its voxels are on the host, and 0 and NaN are no label. Throws InputError,
  /// which calls it `name`, if it has fractions or too many labels.
  LabelMap(std::shared_ptr<const VolumeSource> source, const std::string& name);

  const Grid& grid() const { return source_->grid(); }
  /// In rising order of their labels.
  const std::vector<Structure>& structures() const { return structures_; }

  /// The labelled part of the map that lies under `wanted`, thinned to about its spacing. Each voxel has the
  /// entry of `numbers` for its structure, or 0.
  LabelImage load(const Grid& wanted, std::span<const std::uint32_t> numbers, Executor& executor) const;

 private:
  std::shared_ptr<const VolumeSource> source_;
  std::vector<Structure> structures_;
  Box labelled_{};
};

}  // namespace volmatch
