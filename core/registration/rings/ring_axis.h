// Looks for the axis of rings in what a fit leaves unexplained, where the sample's own structure has cancelled.
#pragma once

#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// The map from physical space to the rings' frame, if the residual's gradients are radial about a line
/// along one of the grid's axes. The deformation is in the midway frame, or has no field.
std::optional<Affine> find_ring_axis(const ImagePair& pair, int level, const Deformation& deformation);

}  // namespace volmatch
