// An input volume, and what a first look at it tells: its range of values, where it has any, and how fine they are.
#pragma once

#include <optional>

#include "core/registration/large/brick_sizes.h"
#include "core/registration/prepare/held_source.h"
#include "core/registration/prepare/intensity_map.h"
#include "core/registration/tuning.h"

namespace volmatch {

/// Says which voxels of a box of a scan are in its mask.
class MaskBox {
 public:
  /// With no mask, all are.
  MaskBox() = default;
  MaskBox(const VolumeSource& mask, const Affine& mask_from_voxel, const Box& voxels);

  /// `voxel` counts from the scan's first.
  bool contains(Int3 voxel) const;

 private:
  Affine mask_from_voxel_;
  Int3 mask_size_, first_;
  HostMemory buffer_;
  ArrayRef values_;
};

class Scan {
 public:
  /// `mask` may be null, and may lie on any grid. Voxels where it is zero, or that it does not cover, are missing.
  /// Both must outlive this.
  Scan(const VolumeSource& source, const VolumeSource* mask, const Tuning& tuning, const BrickSizes& sizes = {});

  const VolumeSource& source() const { return source_; }
  /// Whether it is too large to be held, so that each read may go to a disk.
  bool is_large() const { return !source_.is_held(); }
  /// Whether it has no two different known values.
  bool is_blank() const { return blank_; }
  const IntensityMap& intensity_map() const { return map_; }
  /// The box around the voxels that are not missing. What lies outside it changes nothing.
  const Box& usable_box() const { return usable_; }
  Grid usable_grid() const { return source_.grid().cropped(usable_); }
  /// The length of its finest detail, in the grid's unit.
  double detail() const { return detail_; }

  /// The correlation of neighbouring differences. White noise alone gives -0.5, and scans -0.2 to 0.8.
  double smoothness() const { return smoothness_; }
  /// Mapped values below this are air, or whatever else is darkest.
  float air() const { return air_; }
  /// The one value that much of its faces has, or NaN.
  double background() const { return background_; }

  /// How many places of a sample make a Cluster.
  int cluster_size(int if_large) const { return is_large() ? if_large : 1; }
  bool has_mask() const { return mask_.has_value(); }
  MaskBox mask_over(const Box& voxels) const { return mask_ ? MaskBox(*mask_, mask_from_voxel_, voxels) : MaskBox(); }
  /// Whether a value of the source can be missing.
  bool may_have_gaps() const { return !is_integer(source_.type()) || !std::isnan(map_.padding); }

 private:
  std::vector<Box> usable_pieces() const;
  void find_usable_box();
  std::vector<double> sample_values() const;
  void choose_intensity_map();
  void find_background();
  void measure_detail(const Tuning& tuning);

  HeldSource source_;
  std::optional<HeldSource> mask_;
  Affine mask_from_voxel_;
  IntensityMap map_;
  Box usable_;
  double detail_ = 0, smoothness_ = 0, background_ = kMissing;
  float air_ = 0;
  bool blank_ = false;
};

/// A box of a scan, read at once.
class ScanBox {
 public:
  ScanBox(const Scan& scan, const Box& box)
      : first_(box.first), values_(scan.source().read(box, buffer_)), mask_(scan.mask_over(box)) {}

  /// As the source has it, or NaN outside the mask. `voxel` counts from the scan's first.
  double operator()(Int3 voxel) const { return mask_.contains(voxel) ? values_(voxel - first_) : kMissing; }

 private:
  Int3 first_;
  HostMemory buffer_;
  ArrayRef values_;
  MaskBox mask_;
};

/// Whether both have the same grid, type and voxels.
bool are_identical(const VolumeSource& a, const VolumeSource& b);

}  // namespace volmatch
