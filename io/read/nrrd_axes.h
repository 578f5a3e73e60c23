// Which axes of an NRRD file are space, frames and channels.
#pragma once

// This header has no include guard.
#include <NrrdIO.h>

#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace volmatch::io {

struct NrrdAxes {
  /// Three, with no other axis of any length between them.
  std::vector<unsigned> spatial;
  std::optional<unsigned> frames;
  std::optional<unsigned> channels;
};

NrrdAxes classify_axes(const Nrrd& nrrd);

inline bool has_direction(const NrrdAxisInfo& axis) { return !std::isnan(axis.spaceDirection[0]); }

/// Of a "key:=value" line. Empty if there is none.
std::string value_of_key(const Nrrd& nrrd, const std::string& key);

}  // namespace volmatch::io
