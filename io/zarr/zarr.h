// OME-Zarr images, and plain Zarr arrays.
#pragma once

#include "io/read/stored_volume.h"
#include "io/write/output_voxels.h"

namespace volmatch::io {

/// Our own key among a group's attributes. It holds the quantity, so that a field is known as one.
constexpr const char* kZarrOwnAttributes = "volmatch";

bool has_zarr_metadata(const std::filesystem::path& folder);

/// The finest level of an image, one of its other levels, or a plain array.
StoredVolume open_zarr(const std::filesystem::path& folder);

/// Why OME-Zarr cannot hold this grid, if so.
std::optional<std::string> zarr_obstacle(const Grid& grid);

/// Throws OutputError if a store could not be put there, or if that would remove more than an earlier image.
void check_zarr_output(const std::filesystem::path& folder);

/// Replaces `folder` with a complete image of one level, or throws OutputError and leaves it as it was.
void write_zarr(const std::filesystem::path& folder, const OutputVoxels& voxels, const WriteOptions& options);

}  // namespace volmatch::io
