// The memory that a registration takes.
#pragma once

#include "core/compute/tiler.h"
#include "core/registration/settings.h"

namespace volmatch {

/// For working images of these sizes. Throws InputError if the fixed one is beyond the limit.
Tiler tiler_for(Executor& executor, Int3 fixed, Int3 moving, const RegistrationSettings& settings);

}  // namespace volmatch
