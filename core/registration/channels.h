// The pairs of volumes that show one motion: the two inputs, and the further channels of their guidance.
#pragma once

#include <deque>

#include "core/registration/prepare/prepared_image.h"
#include "core/registration/prepare/resampled_source.h"
#include "core/registration/settings.h"

namespace volmatch {

struct PreparedPair {
  PreparedImage *fixed, *moving;
  /// 0 for the inputs, and from 1 for the further channels in their order.
  std::size_t channel = 0;
};

class Channels {
 public:
  /// Takes the first look at all of them. The further ones get the grids and the masks of `fixed` and `moving`, which
  /// must outlive this.
  Channels(Executor& executor, PreparedImage& fixed, PreparedImage& moving, const RegistrationSettings& settings);

  /// Those that have something to match on both sides. All have the same usable grids.
  const std::vector<PreparedPair>& usable() const { return usable_; }

 private:
  PreparedImage& prepare_like(const PreparedImage& input, const VolumeSource& source, const Tuning& tuning);

  std::deque<ResampledSource> resampled_;
  std::deque<PreparedImage> further_;
  std::vector<PreparedPair> usable_;
};

}  // namespace volmatch
