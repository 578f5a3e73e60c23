// Completes and checks the settings of a registration.
#pragma once

#include "app/library/jobs/transform_input.h"
#include "core/registration/settings.h"

namespace volmatch {

/// With the memory limit of `options`, and with the transform `initial` if there is one and it is linear.
/// Throws UsageError or InputError.
RegistrationSettings complete_settings(RegistrationSettings settings, const std::optional<TransformArgument>& initial,
                                       const JobOptions& options);

}  // namespace volmatch
