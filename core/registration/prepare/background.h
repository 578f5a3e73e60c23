// Tells a constant background that is the absence of data from one that is the air around the subject. The outline
// of the second is worth matching. That of the first would be matched to what it is not.
#pragma once

#include "core/registration/prepare/scan.h"

namespace volmatch {

/// Whether both backgrounds cut through the subject at the same voxels, as the rim of a scanner's view does.
bool share_a_rim(const Scan& a, const Scan& b, const Tuning& tuning);

/// Whether much of what `other` shows lies on the background of `own`, as a skull does on a stripped brain's.
bool hides_tissue(const Scan& own, const Scan& other, const Affine& own_from_other, const Tuning& tuning);

}  // namespace volmatch
