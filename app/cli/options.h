// The options that several commands have.
#pragma once

#include "app/library/jobs/job_options.h"

namespace volmatch::app {

struct CommonOptions : JobOptions {
  bool dry_run = false;
  Path json;
  bool quiet = false;
  bool verbose = false;
};

}  // namespace volmatch::app
