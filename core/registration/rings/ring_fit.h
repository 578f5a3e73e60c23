// Rings stay with the scanner while the sample moves, and so pull the motion toward zero. This measures them.
#pragma once

#include "core/registration/rings/rings.h"
#include "core/registration/warp/image_pair.h"

namespace volmatch {

/// Improves a deformation on a pair.
using Refit = std::function<void(const ImagePair&, Deformation&)>;

/// The rings of the images of `level`, if they explain a clear part of what `deformation` leaves. What moves with the
/// sample has cancelled there, however round it is. The deformation is in the midway frame, or has no field. If there
/// are rings, it is refitted without them; they then show better, so the two take turns. A `known_axis`, as a map
/// to the rings' frame, may lie outside the images.
std::unique_ptr<Rings> refit_without_rings(const ImagePair& pair, int level, Deformation& deformation,
                                           const Refit& refit, const std::optional<Affine>& known_axis = {});

}  // namespace volmatch
