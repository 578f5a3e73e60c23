// The options that several commands have.
#pragma once

#include "volmatch/options.h"

namespace volmatch::app {

using Path = std::filesystem::path;

struct CommonOptions : api::CommonOptions {
  bool dry_run = false;
  Path json;
  bool quiet = false;
  bool verbose = false;
};

}  // namespace volmatch::app
