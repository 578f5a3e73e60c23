// The header of each output format, as ITK-based tools expect it. A displacement is in LPS. A tensor is labelled a
// vector, because ITK cannot open NIfTI's general matrices.
#pragma once

#include <optional>
#include <string>

#include "io/write/output_voxels.h"

namespace volmatch::io {

std::string nrrd_header(const OutputVoxels& voxels, bool deflated);

/// Its length is the same for every `deflated_bytes`, which are known only at the end.
std::string metaimage_header(const OutputVoxels& voxels, std::optional<std::int64_t> deflated_bytes);

std::string nifti_header(const OutputVoxels& voxels);

/// Why NIfTI cannot hold this, if so.
std::optional<std::string> nifti_obstacle(const Grid& grid, const SeriesShape& shape);

}  // namespace volmatch::io
