// Keeps a command's outputs from each other and from its inputs.
#pragma once

#include "app/cli/options.h"

namespace volmatch::app {

/// Throws if an output, or --json, is another one or an input, or if --json cannot be written. Skips empty paths.
void check_files(std::vector<Path> inputs, std::vector<Path> outputs, const CommonOptions& common);

/// `files` and then `transforms`.
inline std::vector<Path> with_transforms(std::vector<Path> files, const std::vector<Path>& transforms) {
  files.insert(files.end(), transforms.begin(), transforms.end());
  return files;
}

}  // namespace volmatch::app
