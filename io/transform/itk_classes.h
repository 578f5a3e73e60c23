// What each of ITK's transform classes, and of those that 3D Slicer adds, does with its parameters.
#pragma once

#include "io/transform/entries.h"
#include "io/transform_file.h"

namespace volmatch::io {

/// Refuses entries that are not one transform, or that are of a class that is not known by its whole name.
StoredTransform transform_of_entries(const std::vector<TransformEntry>& entries);

}  // namespace volmatch::io
