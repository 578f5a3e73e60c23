// --initial.
#pragma once

#include "app/cli/files.h"
#include "core/registration/settings.h"

namespace volmatch::app {

/// Throws what `read_initial` would for any fixed volume, as far as headers tell. Returns the transform if it is
/// linear.
std::optional<Affine> check_initial(const Path& file, const Reading& reading);

/// Sets the initial pose or field, in the unit of `fixed`. Throws InputError.
void read_initial(const Path& file, const InputVolume& fixed, const Reading& reading, RegistrationSettings& settings);

}  // namespace volmatch::app
