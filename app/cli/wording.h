// The library's messages, as the command line's user reads them.
#pragma once

#include "core/message.h"

namespace volmatch::app {

std::string option_of(Setting setting);

/// With each setting named by its option.
std::string worded(const Message& message);

}  // namespace volmatch::app
