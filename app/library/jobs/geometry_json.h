// Affine maps and grids as JSON that reads back to the same numbers.
#pragma once

#include "app/library/jobs/summary.h"
#include "core/geometry/grid.h"

namespace volmatch {

Json to_json(const Affine& map);
Json to_json(const Grid& grid);

/// Both throw Json::exception if the JSON has another form.
Affine affine_from(const Json& json);
Grid grid_from(const Json& json);

}  // namespace volmatch
