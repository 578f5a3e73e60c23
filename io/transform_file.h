// ITK transform files. The map takes a fixed point to its moving point, in LPS.
#pragma once

#include <filesystem>

#include "core/geometry/vector.h"

namespace volmatch::io {

/// Any linear 3D transform, or a composite of them. Throws InputError.
Affine read_transform(const std::filesystem::path& path);

/// Throws what `write_transform` would for this name and place.
void check_transform_output(const std::filesystem::path& path);

/// Throws OutputError.
void write_transform(const std::filesystem::path& path, const Affine& moving_from_fixed);

}  // namespace volmatch::io
