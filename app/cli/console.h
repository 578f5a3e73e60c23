// Messages and progress, all on standard error.
#pragma once

#include <string>

#include "core/message.h"
#include "core/progress.h"

namespace volmatch::app::console {

void set_up(bool quiet, bool verbose);

void detail(const Message& message);
void note(const Message& message);
void warn(const Message& message);
void fail(const Message& message);

/// A bar with the time left on a terminal, and a plain line every few seconds elsewhere.
Progress progress(const std::string& activity);

}  // namespace volmatch::app::console
