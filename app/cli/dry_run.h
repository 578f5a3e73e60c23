// --dry-run.
#pragma once

#include "app/cli/options.h"
#include "app/library/jobs/needs.h"

namespace volmatch::app {

/// Prints the needs on standard output, or as --json. Throws DeviceError if the host cannot meet them.
void report_dry_run(const CommonOptions& common, const Executor& executor, const Needs& needs);

}  // namespace volmatch::app
