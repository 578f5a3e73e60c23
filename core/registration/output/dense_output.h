// Spreads a result's nodes over the voxels that are written.
#pragma once

#include "core/registration/output/node_result.h"
#include "core/registration/output/output_stages.h"
#include "core/volume.h"

namespace volmatch {

/// Fills `field`, repairing the nodes until its Jacobian determinant is positive at every voxel.
FieldStatistics write_unfolded_field(NodeResult& result, Volume& field, std::int64_t buffer_bytes);

Volume write_confidence(const NodeResult& result, const Grid& grid, std::int64_t buffer_bytes);

}  // namespace volmatch
