// The transform that a registration starts from.
#pragma once

#include "app/library/jobs/transform_input.h"
#include "core/registration/settings.h"

namespace volmatch {

/// Throws InputError if it mirrors or flattens space.
void check_orientation(const Affine& linear, const Message& name);

/// Throws what `read_initial` would for any fixed volume, as far as headers tell. Returns the transform if it is
/// linear.
std::optional<Affine> check_initial(const TransformArgument& initial, const Reading& reading);

/// Sets the initial pose or field, in the unit of `fixed`. Throws InputError.
void read_initial(const TransformArgument& initial, const InputVolume& fixed, const Reading& reading,
                  RegistrationSettings& settings);

}  // namespace volmatch
