// --json.
#pragma once

#include "app/cli/options.h"
#include "app/library/jobs/summary.h"

namespace volmatch::app {

/// Does nothing for an empty path. "-" is standard output.
void write_json(const Path& path, const Json& json);

}  // namespace volmatch::app
