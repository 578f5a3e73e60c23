// The options that steer a registration, shared by the main command and by batches.
#pragma once

#include "app/cli/command.h"
#include "volmatch/registration.h"

namespace volmatch::app {

void declare_registration_options(Arguments& arguments, api::RegistrationOptions& options);

/// --background and --interpolation.
void declare_warped_options(Arguments& arguments, api::RegistrationOptions& options);
void declare_guidance_options(Arguments& arguments, api::RegistrationOptions& options);
/// Those of `declare_registration_options` that a template takes too.
void declare_fit_options(Arguments& arguments, api::RegistrationOptions& options);
void declare_workers(Arguments& arguments, std::optional<int>& workers);

}  // namespace volmatch::app
