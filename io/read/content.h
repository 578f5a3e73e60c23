// Whether a file holds what was asked for, and which of its frames and channels are meant.
#pragma once

#include "io/read/stored_volume.h"

namespace volmatch::io {

/// Nothing stands for all.
struct Pick {
  std::optional<int> frame{};
  std::optional<int> channel{};

  bool takes(int any_frame, int any_channel) const {
    return frame.value_or(any_frame) == any_frame && channel.value_or(any_channel) == any_channel;
  }
};

/// Leaves only the picked frames and channels in the header, and refuses them if they are not `options.content`.
Pick narrow_to_content(StoredVolume& stored, const ReadOptions& options);

}  // namespace volmatch::io
