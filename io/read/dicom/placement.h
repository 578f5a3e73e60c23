// The even grid on which the slices of a DICOM series lie, or onto which they are resampled.
#pragma once

#include "io/read/dicom/stack.h"

namespace volmatch::io {

struct DicomPlacement {
  Affine physical_from_index;
  std::int64_t depth = 0;
  /// The z index of each slice: a whole number, unless they are `uneven`.
  std::vector<double> heights;
  bool is_uneven = false;
};

/// Refuses a hole, unless `may_skip_slices`. `plane` is any of the series.
DicomPlacement place_slices(const std::vector<DicomSlice>& slices, const DicomPlane& plane, bool may_skip_slices,
                            std::vector<Message>& notes);

}  // namespace volmatch::io
