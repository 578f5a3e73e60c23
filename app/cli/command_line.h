// Turns the program's arguments into a command that is ready to run.
#pragma once

#include "app/cli/command.h"

namespace volmatch::app {

/// Null if the arguments only asked for the help or the version. Throws UsageError.
std::unique_ptr<Command> parse_command_line(int argc, char** argv, CommonOptions& common);

}  // namespace volmatch::app
