// Messages and progress, all on standard error.
#pragma once

#include <functional>
#include <string>

namespace volmatch::app::console {

void set_up(bool quiet, bool verbose);

void detail(const std::string& message);
void note(const std::string& message);
void warn(const std::string& message);
void fail(const std::string& message);

/// A bar with the time left on a terminal, and a plain line every few seconds elsewhere.
std::function<void(double)> progress(const std::string& activity);

}  // namespace volmatch::app::console
