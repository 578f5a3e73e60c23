// Finds the part of a volume that holds data: without a frame of missing voxels, and without padding.
#pragma once

#include "core/registration/prepare/scan.h"

namespace volmatch {

/// The box around the voxels of `box` that `map` does not take as missing. It is empty if there are none.
Box known_box(const Scan& scan, const Box& box, const IntensityMap& map);

/// Samples of the voxels on each face of a box, in the order of `face_step`.
using FaceValues = std::array<std::vector<double>, 6>;
FaceValues sample_faces(const Scan& scan, const Box& box);

/// For a `box` that has nothing but `value` on one of its faces. Where the image ends at a plane, the constant voxels
/// beyond it are padding, and are left out. Around a subject that tapers off they are air, of which a margin is kept.
Box without_padding(const Scan& scan, const Box& box, double value, const Tuning& tuning);

}  // namespace volmatch
