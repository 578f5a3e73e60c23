// elastix's TransformParameters files, in its own text form and in TOML.
#pragma once

#include "io/transform/entries.h"

namespace volmatch::io {

/// `head` is the start of the file.
bool looks_like_elastix(const std::filesystem::path& path, std::string_view head);

/// A composite of its transform and those that it names as initial ones.
TransformEntries elastix_entries(const std::filesystem::path& path);

/// Itself, and those that it names as initial transforms.
std::vector<std::filesystem::path> elastix_files(const std::filesystem::path& path);

}  // namespace volmatch::io
