// Turns any transform into one field.
#pragma once

#include "core/fields/transform.h"
#include "core/fields/workspace.h"

namespace volmatch {

/// transform(x) - x at the voxels x of `grid`. Beyond one of its fields, that field moves nothing, as in ITK.
Volume compose(const Workspace& workspace, const Transform& transform, const Grid& grid);

/// A transform that is not linear as one field, at the nodes of its first. That is exact if it has no other.
/// A formula has no nodes, so with one in the chain the field lies on `grid`.
std::shared_ptr<const Volume> as_one_field(const Workspace& workspace, const Transform& transform, const Grid& grid);

}  // namespace volmatch
