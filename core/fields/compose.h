// Turns any transform into one field.
#pragma once

#include "core/fields/transform.h"
#include "core/fields/workspace.h"

namespace volmatch {

/// transform(x) - x at the voxels x of `grid`. Beyond one of its fields, that field moves nothing, as in ITK.
Volume compose(const Workspace& workspace, const Transform& transform, const Grid& grid);

/// Fills `places` with transform(x) at its voxels x. The transform has no formula. Its fields and `places` may each be
/// on the device.
void tabulate_places(const Workspace& workspace, const Transform& transform, const Volume& places);

/// A transform that is not linear as one field, at the nodes of its first. That is exact if it has no other.
/// A formula has no nodes, so with one in the chain the field lies on `grid`.
std::shared_ptr<const Volume> as_one_field(const Workspace& workspace, const Transform& transform, const Grid& grid);

}  // namespace volmatch
