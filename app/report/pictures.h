// The data that the report's script draws.
#pragma once

#include <string>

#include "app/library/registration.h"

namespace volmatch::report {

/// JSON with as many sections as fit in `most_bytes`. It holds no text of the user's.
std::string pictures_as_json(const RegistrationInputs& inputs, const Registration& result, std::size_t most_bytes);

}  // namespace volmatch::report
