// The options that several commands have.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/geometry/vector.h"

namespace volmatch::app {

/// Empty if the option was not given.
using Path = std::filesystem::path;

struct CommonOptions {
  std::string device = "auto";
  int threads = 0;
  double max_launch_ms = 100;
  std::optional<std::int64_t> memory;
  bool dry_run = false;

  std::optional<Double3> spacing;
  std::string series;
  std::optional<int> frame;
  std::optional<int> channel;
  bool compress = false;

  Path json;
  bool quiet = false;
  bool verbose = false;
};

}  // namespace volmatch::app
