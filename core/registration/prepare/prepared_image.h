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
      : scan_(source, mask, tuning), tuning_(tuning) {}
  PreparedImage(PreparedImage&&) = delete;

  const Scan& scan() const { return scan_; }

  /// Is made anew only if the other volume calls for other working voxels, or for another store.
  const Pyramid& pyramid(const Tiler& tiler, const Sampling& sampling) {
    const bool still_fits = pyramid_ && pyramid_->sampling() == sampling && tiler.stores_on_device() &&
                            &pyramid_->tiler().store() == &tiler.store();
    return still_fits ? *pyramid_ : pyramid_.emplace(tiler, scan_, sampling, tuning_);
  }

 private:
  Scan scan_;
  Tuning tuning_;
  std::optional<Pyramid> pyramid_;
};

}  // namespace volmatch
