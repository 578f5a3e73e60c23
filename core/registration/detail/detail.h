// Where shapes really differ, as between two people, they differ down to the voxel. This step follows them there with
// a small field that is composed with the refined one.
#pragma once

#include "core/compute/filters.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// The splines of both images are gone before the steps take their memory.
constexpr PassShape kDetailShape{16, 8, 32, kSplineFilterRadius + 2, {32, 4}, true};

/// The level of the field that `add_detail` leaves, for a working image of `size`.
int detail_level(Int3 size, const Tuning& tuning);

/// One step, which changes `detail` where it lies. The two images have followed it so far.
void step_detail(const Floats& first, const Floats& second, const Floats& gains, const Floats& suppleness,
                 const Tuning& tuning, const Floats& detail);

/// For a field on level 1 in the midway frame. `structure` is on level 2. Returns the mean suppleness, or 0 if that was
/// too low to be worth the time.
float add_detail(const ImagePair& pair, const Floats& structure, float likeness, float smoothness,
                 Deformation& deformation);

}  // namespace volmatch
