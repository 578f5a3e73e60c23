// Masks of pores, vessels and the like. The searches compare windows, and under such a mask every window has a gap.
#pragma once

#include "core/registration/prepare/scan.h"

namespace volmatch {

/// Whether few of the usable voxels lie in solid parts, and narrow gaps run between them.
bool is_finely_masked(const Scan& scan);

/// A mask on a coarse grid, which keeps each of its cells that has usable voxels in or beside it. So it lacks only the
/// wide gaps.
Volume closed_mask(const Scan& scan);

}  // namespace volmatch
