// Connects the library's messages and results to the terminal and to --json.
#pragma once

#include "app/cli/options.h"
#include "app/library/jobs/exit_status.h"

namespace volmatch::app {

/// Sets the listeners and the wording, and has the library check --json with its own outputs.
void connect_to_console(CommonOptions& common);

/// The same options, with a progress bar of this name.
api::CommonOptions showing_progress(api::CommonOptions common, const std::string& activity);

/// Writes --json, and returns `status`.
ExitStatus finish_with(const CommonOptions& common, const std::string& summary, ExitStatus status = ExitStatus::kDone);
/// Likewise, and says that `output` was written.
ExitStatus finish_with(const CommonOptions& common, const std::string& summary, const Path& output);

}  // namespace volmatch::app
