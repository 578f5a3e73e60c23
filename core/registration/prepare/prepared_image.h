// An input with all that is worked out from it alone, so that a series prepares its reference once.
#pragma once

#include <optional>

#include "core/registration/prepare/pyramid.h"

namespace volmatch {

/// It holds memory of the executor that it was last registered on, so it must not outlive that.
class PreparedImage {
 public:
  /// `mask` may be null. Both must outlive this.
  PreparedImage(const VolumeSource& source, const VolumeSource* mask, const Tuning& tuning)
      : source_(source), mask_(mask), tuning_(tuning) {}
  PreparedImage(PreparedImage&&) = delete;

  const VolumeSource& source() const { return source_; }
  const VolumeSource* mask() const { return mask_; }
  /// Is made when first asked for, and reads all of a source that is not large. Leave that to `register_pair`, which
  /// makes a pair's two side by side, and for a region neither.
  const Scan& scan(const BrickSizes& sizes = {}) const {
    return scan_ ? *scan_ : scan_.emplace(held(sizes), mask_, tuning_, sizes);
  }
  /// The same source, which has been read unless it is large.
  const HeldSource& held(const BrickSizes& sizes) const {
    return held_ ? *held_ : held_.emplace(source_, Box{{}, source_.grid().size}, sizes.most_whole_voxels);
  }
  /// After `held`: whether it is in the host's memory. Else its scan may use a GPU.
  bool is_on_host() const { return held_->is_held() && held_->voxels().holder == nullptr; }
  /// After `held`: the bytes of a small volume that the GPU has yet to see, and else 0.
  std::int64_t bytes_to_upload(const Executor& executor) const;
  /// Brings such a volume there for its first pyramid. `scan` may run meanwhile.
  void upload(Executor& executor);

  /// After `scan`: see Scan::widen_to.
  void widen_to(const Box& box) {
    if (box != scan_->usable_box()) pyramid_.reset();
    scan_->widen_to(box);
  }

  /// Is made anew only if the other volume calls for other working voxels, or for another store.
  const Pyramid& pyramid(const Tiler& tiler, const Sampling& sampling, const Progress& progress = {});
  void release_pyramid() { pyramid_.reset(); }

 private:
  const VolumeSource& source_;
  const VolumeSource* mask_;
  Tuning tuning_;
  mutable std::optional<HeldSource> held_;
  mutable std::optional<Scan> scan_;
  std::optional<ReachableArray> uploaded_;
  ArrayHolder holder_;  ///< Of that.
  std::optional<Pyramid> pyramid_;
};

}  // namespace volmatch
