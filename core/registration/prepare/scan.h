// An input volume, and what a first look at it tells: its range of values, where it has any, and how fine they are.
#pragma once

#include <tbb/collaborative_call_once.h>

#include <optional>

#include "core/compute/array_holder.h"
#include "core/registration/prepare/held_source.h"
#include "core/registration/prepare/intensity_map.h"
#include "core/registration/prepare/scan_view.h"
#include "core/registration/tuning/brick_sizes.h"
#include "core/registration/tuning/tuning.h"

namespace volmatch {

class Scan {
 public:
  /// `mask` may be null, and may lie on any grid. Voxels where it is zero, or that it does not cover, are missing.
  /// Both must outlive this. A mask can be on a GPU only if the source is too.
  Scan(const VolumeSource& source, const VolumeSource* mask, const Tuning& tuning, const BrickSizes& sizes = {});

  const VolumeSource& source() const { return source_; }
  /// Whether it is too large to be held, so that each read may go to a disk.
  bool is_streamed() const { return !source_.is_held(); }
  /// Whether it has no two different known values.
  bool is_blank() const { return blank_; }
  const IntensityMap& intensity_map() const { return map_; }
  /// The box around the voxels that are neither missing nor padding. What lies outside it changes nothing.
  const Box& usable_box() const { return usable_; }
  Grid usable_grid() const { return source_.grid().cropped(usable_); }
  /// Takes a box around its usable one in its place, so that several channels share a working grid. The padding that
  /// this adds is missing.
  void widen_to(const Box& box);
  /// The length of its finest detail, in the grid's unit.
  double detail() const { return detail_; }

  /// The correlation of neighbouring differences. White noise alone gives -0.5, and scans -0.2 to 0.8.
  double smoothness() const { return smoothness_; }
  /// Mapped values below this are air, or whatever else is darkest.
  float air() const { return air_; }
  /// The constant value around a solid subject with texture, or NaN. Only such a background can turn out to be the
  /// absence of data: the zeros of a mask, of photon counts or of a sparse stain are data.
  double background() const { return background_; }

  /// See `measure_camera_pattern`. It is measured when first asked for, on any thread.
  const std::vector<float>& camera_pattern() const;

  /// How many places of a sample make a cluster.
  int cluster_size(int if_streamed) const { return is_streamed() ? if_streamed : 1; }
  /// Whether a value of the source can be missing.
  bool may_have_gaps() const { return !is_integer(source_.type()) || !std::isnan(map_.padding); }

  /// Gets the executor that can read the view, or null for the host.
  using Looker = std::function<void(Executor*, const ScanView&)>;
  /// Reads a box at once, and shows it where its voxels lie. Any thread may call this.
  void look_at(const Box& box, const Looker& look) const;
  /// Likewise, but brings it to `executor`, if need be through `buffer`.
  void look_at(const Box& box, Executor& executor, HostMemory& buffer, const Looker& look) const;
  /// A copy that takes what it brings to an executor from `voxels`, as far as those reach. They start at `first`.
  Scan holding(const ArrayRef& voxels, Int3 first = {}) const;
  /// The most that a box of this size takes there.
  std::int64_t bytes_of(Int3 size) const;

 private:
  void show(const ArrayRef& values, Int3 first, Executor* executor, const Looker& look) const;
  void find_usable_box();
  void crop_padding(const Tuning& tuning);
  void choose_intensity_map();
  void find_background();
  void measure_detail(const Tuning& tuning);

  HeldSource source_;
  std::optional<HeldSource> mask_;
  Affine mask_from_voxel_;
  IntensityMap map_;
  Box usable_, held_box_;
  ArrayRef held_voxels_;
  double detail_ = 0, smoothness_ = 0, background_ = kMissing, cropped_padding_ = kMissing;
  float air_ = 0;
  bool blank_ = false;
  /// Copies share it.
  std::shared_ptr<std::pair<tbb::collaborative_once_flag, std::vector<float>>> pattern_ =
      std::make_shared<std::pair<tbb::collaborative_once_flag, std::vector<float>>>();
};

/// Whether both have the same grid, type and voxels.
bool are_identical(const VolumeSource& a, const VolumeSource& b);

}  // namespace volmatch
