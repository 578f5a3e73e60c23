// elastix's TransformParameters files, if they are linear.
#pragma once

#include "io/read/transform_entries.h"

namespace volmatch::io {

bool looks_like_elastix(std::string_view text);

/// A composite of its transform and those that it names as initial ones.
std::vector<TransformEntry> elastix_entries(const std::filesystem::path& path);

}  // namespace volmatch::io
