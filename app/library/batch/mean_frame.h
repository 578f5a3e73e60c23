// A reference for a series that no single frame sets.
#pragma once

#include "app/library/registration.h"

namespace volmatch {

/// The mean of the frames, as float32 on their grid, in their mean position and shape. It takes a few dozen frames from
/// all over the series, and leaves out those that do not match the most typical one. The masks may be null.
Volume mean_frame(Executor& executor, const std::vector<const Volume*>& frames, const VolumeSource* fixed_mask,
                  const VolumeSource* moving_mask, RegistrationSettings settings);

}  // namespace volmatch
