// The data that the report's script draws.
#pragma once

#include <string>

#include "app/library/registration.h"
#include "core/fields/workspace.h"

namespace volmatch::report {

/// JSON with as many sections as fit in the page. It holds no text of the user's. `result` has its confidence.
std::string pictures_as_json(const Workspace& workspace, const RegistrationInputs& inputs, const Registration& result);

}  // namespace volmatch::report
