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
    return scan_ ? *scan_ : scan_.emplace(source_, mask_, tuning_, sizes);
  }

  /// Is made anew only if the other volume calls for other working voxels, or for another store.
  const Pyramid& pyramid(const Tiler& tiler, const Sampling& sampling, const Progress& progress = {}) {
    const bool still_fits =
        pyramid_ && pyramid_->sampling() == sampling && &pyramid_->tiler().store() == &tiler.store();
    return still_fits ? *pyramid_ : pyramid_.emplace(tiler, scan(), sampling, tuning_, progress);
  }
  void release_pyramid() { pyramid_.reset(); }

 private:
  const VolumeSource& source_;
  const VolumeSource* mask_;
  Tuning tuning_;
  mutable std::optional<Scan> scan_;
  std::optional<Pyramid> pyramid_;
};

}  // namespace volmatch
