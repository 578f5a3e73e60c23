// Messages and progress, all on standard error.
#pragma once

#include <string>

#include "core/progress.h"

namespace volmatch::app::console {

void set_up(bool quiet, bool verbose);

void detail(const std::string& message);
void note(const std::string& message);
void warn(const std::string& message);
void fail(const std::string& message);

/// A bar with the time left on a terminal, and a plain line every few seconds elsewhere.
Progress progress(const std::string& activity);

}  // namespace volmatch::app::console
